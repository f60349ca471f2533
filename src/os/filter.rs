//! The protocol in which git has one process clean many files. `man gitattributes` describes it,
//! under "Long Running Filter Process".

use std::io::{self, BufRead, Write};

/// The answer to git's greeting from a filter that does nothing.
pub const IDLE_GREETING: &str = r"0016git-filter-server\n000eversion=2\n00000000";
/// A packet starts with its length in hex digits, which count too.
const HEADER: usize = 4;
const LARGEST_PAYLOAD: usize = 65516;
const END_OF_LIST: &[u8] = b"0000";

/// Answers git until it hangs up. `clean` turns a file's path and content into new content.
pub fn serve(
    mut input: impl BufRead,
    mut output: impl Write,
    mut clean: impl FnMut(&str, Vec<u8>) -> Vec<u8>,
) -> io::Result<()> {
    read_list(&mut input)?;
    write_list(&mut output, ["git-filter-server\n", "version=2\n"])?;
    read_list(&mut input)?;
    write_list(&mut output, ["capability=clean\n"])?;
    while !input.fill_buf()?.is_empty() {
        let request = read_list(&mut input)?;
        let mut content = read_list(&mut input)?.concat();
        if let Some(path) = request.iter().find_map(|line| path_in(line)) {
            content = clean(path, content);
        }
        write_list(&mut output, ["status=success\n"])?;
        write_list(&mut output, content.chunks(LARGEST_PAYLOAD))?;
        write_list(&mut output, ["status=success\n"])?;
    }
    Ok(())
}

fn path_in(line: &[u8]) -> Option<&str> {
    let path = str::from_utf8(line).ok()?.strip_prefix("pathname=")?;
    path.strip_suffix('\n')
}

fn read_list(input: &mut impl BufRead) -> io::Result<Vec<Vec<u8>>> {
    let mut packets = Vec::new();
    loop {
        let mut header = [0; HEADER];
        input.read_exact(&mut header)?;
        if header == END_OF_LIST {
            return Ok(packets);
        }
        let length = payload_length(&header).ok_or(io::ErrorKind::InvalidData)?;
        let mut payload = vec![0; length];
        input.read_exact(&mut payload)?;
        packets.push(payload);
    }
}

fn payload_length(header: &[u8]) -> Option<usize> {
    let whole = usize::from_str_radix(str::from_utf8(header).ok()?, 16).ok()?;
    whole.checked_sub(HEADER)
}

fn write_list(
    output: &mut impl Write,
    packets: impl IntoIterator<Item: AsRef<[u8]>>,
) -> io::Result<()> {
    for packet in packets {
        let payload = packet.as_ref();
        write!(output, "{:04x}", HEADER + payload.len())?;
        output.write_all(payload)?;
    }
    output.write_all(END_OF_LIST)?;
    output.flush()
}
