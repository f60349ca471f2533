//! Requests whose address is given apart from them, and what only looks like one.

use super::*;

/// Clients whose base URL is given apart from their calls.
const CLIENTS: [&[(&str, &str)]; 8] = [
    &[
        (
            "Program.cs",
            r#"services.AddRefitClient<IStock>()
                .ConfigureHttpClient(c => c.BaseAddress = new Uri("http://decoy"));"#,
        ),
        (
            "IStock.cs",
            r#"interface IStock { [Get("/api/items/{id}")] Task<Item> Item(int id); }"#,
        ),
    ],
    &[(
        "Stock.cs",
        r#"using RestSharp;
        class Stock { void Load(int id) {
            var client = new RestClient("http://decoy");
            client.GetAsync<Item>(new RestRequest($"api/items/{id}"));
        } }"#,
    )],
    &[
        (
            "Setup.java",
            r#"class Setup { Stock stock() {
                return new Retrofit.Builder().baseUrl("http://decoy/api/").build()
                    .create(Stock.class);
            } }"#,
        ),
        (
            "Stock.java",
            r#"import retrofit2.http.GET;
            interface Stock { @GET("items/{id}") Call<Item> item(); }"#,
        ),
    ],
    &[
        (
            "Setup.kt",
            r#"val stock = Retrofit.Builder().baseUrl("http://decoy/api/").build()
                .create(Stock::class.java)"#,
        ),
        (
            "Stock.kt",
            "import retrofit2.http.GET\ninterface Stock {\n  @GET(\"items/{id}\")\n  \
             fun item(): Item\n}\n",
        ),
    ],
    &[
        (
            "Setup.java",
            r#"class Setup { Stock stock() {
                var rest = RestClient.builder().baseUrl("http://decoy").build();
                return HttpServiceProxyFactory.builderFor(RestClientAdapter.create(rest))
                    .build().createClient(Stock.class);
            } }"#,
        ),
        (
            "Stock.java",
            r#"@HttpExchange("/api") interface Stock { @GetExchange("/items/{id}") Item item(); }"#,
        ),
    ],
    &[(
        "Stock.java",
        r#"class Stock { void load(String id) {
            WebTarget items = ClientBuilder.newClient().target("http://decoy").path("api/items");
            items.path(id).request().get();
        } }"#,
    )],
    &[
        (
            "src/main/resources/application.properties",
            "quarkus.rest-client.items.url=http://decoy",
        ),
        (
            "Stock.java",
            r#"@RegisterRestClient(configKey = "items") @Path("/api")
            interface Stock { @GET @Path("/items/{id}") Item item(); }"#,
        ),
    ],
    &[(
        "stock.rb",
        "class Stock\n  include HTTParty\n  base_uri 'http://decoy'\n  def item(id)\n    \
         self.class.get(\"/api/items/#{id}\")\n  end\nend\n",
    )],
];

#[test]
fn a_call_goes_to_the_base_url_that_its_client_is_given_elsewhere() {
    let mut faults = Vec::new();
    for files in CLIENTS {
        let told = system(files, true).ok("explain user decoy");
        if !told.contains("GET /api/items/{id}") {
            faults.push(format!("{}\n{told}", files[0].1));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_call_with_an_unknown_base_is_possible_through_a_gateway_or_a_usual_prefix() {
    for code in [
        "fetch(`${base()}/stock/api/items/${id}`)",
        "fetch(`${base()}/items/${id}`)",
        "createApi({endpoints: (build) => ({one: build.query({query: (id) => `items/${id}`})})})",
    ] {
        let project = system(&[("page.js", code)], false);
        assert_eq!(missing(&project, &[ITEM_CALL]), None, "{code}");
        assert_has(&project.ok("map -f json"), &["by its path alone"]);
    }
    let project = system(&[("page.js", "fetch(`/items/${id}`)")], false);
    assert!(missing(&project, &[ITEM_CALL]).is_some());
}

/// Each gives its base class the address of `stock`, beside an heir that gives it `decoy`'s.
const HEIRS: [(&str, &str); 3] = [
    (
        "api.js",
        "class Api {
            constructor(baseUrl) { this.baseUrl = baseUrl; }
            load(path) { return fetch(this.baseUrl + path); }
        }
        class Decoy extends Api { constructor() { super('http://decoy'); } }
        class Stock extends Api {
            constructor() { super('http://stock'); }
            item() { return this.load('/api/items/1'); }
        }",
    ),
    (
        "api.py",
        "import requests
class Api:
    def __init__(self, base_url):
        self.base_url = base_url
    def load(self, path):
        return requests.get(self.base_url + path)
class Decoy(Api):
    def __init__(self):
        super().__init__('http://decoy')
class Stock(Api):
    def __init__(self):
        super().__init__('http://stock')
    def item(self):
        return self.load('/api/items/1')",
    ),
    (
        "Api.java",
        r#"class Api {
            String baseUrl;
            Api(String baseUrl) { this.baseUrl = baseUrl; }
            Item load(String path) { return restTemplate.getForObject(this.baseUrl + path); }
        }
        class Decoy extends Api { Decoy() { super("http://decoy"); } }
        class Stock extends Api {
            Stock() { super("http://stock"); }
            Item item() { return this.load("/api/items/1"); }
        }"#,
    ),
];

#[test]
fn a_base_class_has_the_address_that_the_calling_heir_gives_it() {
    for file in HEIRS {
        let project = system(&[file], true);
        assert_has(&project.ok("explain user stock"), &["GET /api/items/{id}"]);
        assert_lacks(&project.ok("explain user decoy"), &["GET /api/items/{id}"]);
    }
}

#[test]
fn what_only_looks_like_a_request_is_none() {
    let response = "import httpx
class Stock:
    def __init__(self):
        self.client = httpx.Client(base_url='http://stock:5000')
    def item(self):
        return self.client.get('/api/items/1').json()
    def tags(self):
        return self.item().get('tags')";
    assert_lacks(
        &system(&[("app.py", response)], false).ok("map -f json"),
        &["tags"],
    );
    let class = "export class Api { get(url) { return fetch('http://stock:5000' + url); } }";
    let namesake = "import { get } from 'lodash'; get('/api/items/1', table);";
    let project = system(&[("api.js", class), ("sum.js", namesake)], false);
    assert_lacks(&project.ok("map -f json"), &["sum.js"]);
}

#[test]
fn a_stream_of_events_is_a_call_and_what_is_passed_on_is_only_possibly_one() {
    let stream = "new EventSource('http://stock:5000/api/items/1')";
    assert_eq!(
        missing(&system(&[("page.js", stream)], false), &[ITEM_CALL]),
        None
    );
    let relay = "import httpx
def relay(request, rest):
    return httpx.request(request.method, f'http://stock:5000/api/items/{rest}')";
    let graph = system(&[("app.py", relay)], false).ok("map -f json");
    assert_has(&graph, &["neither its method nor the end of its path"]);
}

#[test]
fn a_declared_client_surely_calls_only_what_its_program_uses() {
    let client = r#"@FeignClient(name = "stock") interface StockClient {
        @GetMapping("/api/items/{id}") Item item(@PathVariable int id);
    }"#;
    for (body, is_sure) in [
        ("stock.item(1);", true),
        ("ids.stream().map(stock::item);", true),
        ("stock.toString();", false),
    ] {
        let user = format!("class Desk {{ StockClient stock; void open() {{ {body} }} }}");
        let project = system(&[("StockClient.java", client), ("Desk.java", &user)], false);
        assert!(
            project
                .links()
                .iter()
                .any(|link| link.starts_with(ITEM_CALL)),
            "{body}"
        );
        let page = project.ok("map user");
        assert_eq!(
            !page.contains("`GET /api/items/{id}` (possibly)"),
            is_sure,
            "{page}"
        );
    }
}
