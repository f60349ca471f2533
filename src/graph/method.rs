//! The methods of endpoints.

/// That of an endpoint which answers all of HTTP's.
pub const ANY_METHOD: &str = "ANY";
/// That of a gRPC endpoint.
pub const RPC_METHOD: &str = "RPC";
const HTTP_METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

/// The HTTP method that a word of any letter case is, in capitals.
pub fn http_method(word: &str) -> Option<&'static str> {
    let mut methods = HTTP_METHODS.into_iter();
    methods.find(|method| method.eq_ignore_ascii_case(word))
}

/// Whether an endpoint's name can start with the word, in any letter case.
pub fn is_method(word: &str) -> bool {
    http_method(word).is_some()
        || word.eq_ignore_ascii_case(ANY_METHOD)
        || word.eq_ignore_ascii_case(RPC_METHOD)
}
