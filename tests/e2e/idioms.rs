//! The ways in which code reaches an endpoint or a topic without naming it in one place.

use crate::harness::*;

const STOCK: &str = "from flask import Flask
app = Flask(__name__)

@app.get('/api/items/<id>')
def item(id):
    return id
";
const ITEM_CALL: &str = "user CALLS GET /api/items/{id}";
const GATEWAY: &str = "server { location /stock/ { proxy_pass http://stock:5000/; } }";

/// `user` has these files. `stock` serves an item, and so does `decoy` if a path is not to tell.
fn system(files: &[(&str, &str)], has_decoy: bool) -> Project {
    let compose = "services:
  user: {build: ./user, environment: ['STOCK_URL=http://stock:5000']}
  stock: {build: ./stock}
  decoy: {build: ./decoy}
  gate: {image: nginx, volumes: ['./gate/nginx.conf:/etc/nginx/conf.d/default.conf']}";
    let project = Project::with(&[
        ("compose.yaml", compose),
        ("gate/nginx.conf", GATEWAY),
        ("stock/app.py", STOCK),
        ("decoy/app.py", if has_decoy { STOCK } else { "" }),
    ]);
    for (path, text) in files {
        project.write(&format!("user/{path}"), text);
    }
    project
}

/// Says which links are missing, with all that there are.
fn missing(project: &Project, expected: &[&str]) -> Option<String> {
    let links = project.links();
    let is_there = |link: &&str| links.iter().any(|own| own == link);
    (!expected.iter().all(is_there)).then(|| format!("{expected:?} in {links:?}"))
}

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

/// Code that publishes `sold` and subscribes to `paid`, and to nothing else.
const MESSAGING: [&[(&str, &str)]; 14] = [
    &[
        (
            "config/config.yaml",
            "topics:\n  out: {name: sold}\n  in: {name: paid}",
        ),
        (
            "main.go",
            r#"package main
import kafkago "github.com/segmentio/kafka-go"
type Config struct {
    Topics Topics `mapstructure:"topics"`
}
func run(cfg *Config) {
    write(kafkago.Message{Topic: cfg.Topics.Out.Name})
    read(kafkago.ReaderConfig{GroupTopics: []string{cfg.Topics.In.Name}})
}"#,
        ),
    ],
    &[
        (
            "bus/bus.go",
            r#"package bus
import "github.com/rabbitmq/amqp091-go"
type sender struct { routingKey string }
func New() *sender { return &sender{routingKey: "not.set"} }
func RoutingKey(routingKey string) Option {
    return func(s *sender) { s.routingKey = routingKey }
}
func (s *sender) Send(ch *amqp.Channel) {
    ch.Publish("", s.routingKey, false, false, nil)
    ch.Consume("paid", "", true, false, false, false, nil)
}"#,
        ),
        (
            "main.go",
            "package main\nimport out \"shop/user/bus\"\nconst soldTopic = \"sold\"\n\
             func main() { out.New(out.RoutingKey(soldTopic)) }",
        ),
    ],
    &[(
        "main.go",
        r#"package main
import "github.com/ThreeDotsLabs/watermill/message"
func main() { router.AddHandler("sell", "paid", source, "sold", sink, sell) }"#,
    )],
    &[(
        "main.go",
        r#"package main
import "github.com/wagslane/go-rabbitmq"
func main() {
    rabbitmq.NewConsumer(conn, "paid")
    publisher.Publish(body, []string{"sold"})
}"#,
    )],
    &[(
        "main.go",
        r#"package main
import "github.com/nsqio/go-nsq"
func main() {
    nsq.NewConsumer("paid", "seller", config)
    producer.Publish("sold", body)
}"#,
    )],
    &[(
        "main.go",
        r#"package main
import "github.com/hibiken/asynq"
func main() {
    mux.HandleFunc("paid", sell)
    client.Enqueue(asynq.NewTask("sold", body))
}"#,
    )],
    &[(
        "app.js",
        "const amqp = require('amqplib');
        async function listen(key) {
            const { queue } = await channel.assertQueue('');
            channel.bindQueue(queue, 'shop', key);
            channel.consume(queue, sell);
        }
        listen('paid');
        channel.publish('shop', 'sold', body);",
    )],
    &[(
        "app.js",
        "const Kafka = require('node-rdkafka');
        consumer.subscribe(['paid']);
        producer.produce('sold', null, body);",
    )],
    &[(
        "app.py",
        "from aiokafka import AIOKafkaConsumer\nTOPICS = ['paid']\nAIOKafkaConsumer(*TOPICS)\n\
         session.add(Outbox(topic='sold'))",
    )],
    &[(
        "app.py",
        "from kombu import Queue\npaid = Queue('paid')\nconnection.Consumer(queues=[paid])\n\
         producer.publish(body, routing_key='sold')",
    )],
    &[(
        "Seller.java",
        r##"class Seller {
            @KafkaListener(topics = "#{'${in:paid}'.split(',')}") @SendTo("sold") Sale sell() {}
        }"##,
    )],
    &[(
        "Seller.cs",
        r#"class Seller(ICapPublisher cap) {
            [CapSubscribe("paid")] void Sell() { cap.Publish("sold", sale); }
        }"#,
    )],
    &[(
        "Seller.cs",
        "class Seller(IPublishEndpoint sink) : MassTransitStateMachine<Sale> {
            public Event<Paid> Payment { get; set; }
            void Sell() { sink.Publish(new Sold()); }
        }",
    )],
    &[(
        "Seller.php",
        "<?php #[AsMessageHandler] class Seller {
            function __construct(private MessageBusInterface $bus) {}
            function __invoke(Paid $paid) { $this->bus->dispatch(new Sold()); }
        }",
    )],
];

#[test]
fn a_topic_is_found_through_settings_options_wrappers_and_classes() {
    let mut faults = Vec::new();
    for files in MESSAGING {
        let links = system(files, false).links().into_iter();
        let mut events: Vec<String> = links.map(|link| link.to_lowercase()).collect();
        events.retain(|link| link.contains("publishes") || link.contains("subscribes"));
        if events != ["user publishes sold", "user subscribes paid"] {
            faults.push(format!("{events:?} of {files:#?}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_topic_that_is_not_known_is_admitted() {
    let code = "from kafka import KafkaProducer\nproducer.send(pick(), body)";
    let page = system(&[("app.py", code)], false).ok("map user");
    assert_has(&page, &["a topic that it publishes", "user/app.py:2"]);
}

const CONTRACT: &str = r#"service Prices {
  rpc Quote(Ask) returns (Price) { option (google.api.http) = { get: "/v1/quotes/{id}" }; }
  rpc Audit(Ask) returns (Price);
}"#;
const PRICES: &str = "import grpc\nadd_PricesServicer_to_server(Prices(), server)";

fn with_prices(path: &str, code: &str) -> Project {
    let project = system(&[(path, code)], false);
    project.write("stock/prices.proto", CONTRACT);
    project.write("stock/prices.py", PRICES);
    project
}

#[test]
fn a_grpc_gateway_serves_and_calls_the_methods_that_have_routes() {
    let code = "package main\nimport \"github.com/grpc-ecosystem/grpc-gateway/v2/runtime\"\n\
        func main() { pb.RegisterPricesHandlerFromEndpoint(ctx, mux, \"stock:9000\", nil) }";
    let project = with_prices("main.go", code);
    let expected = [
        "user OWNS GET /v1/quotes/{id}",
        "user CALLS RPC Prices/Quote",
    ];
    assert_eq!(missing(&project, &expected), None);
    assert!(missing(&project, &["user CALLS RPC Prices/Audit"]).is_some());
}

#[test]
fn a_removed_grpc_method_breaks_its_caller() {
    let code = "import grpc\nPricesStub(channel).Audit(ask)";
    let project = with_prices("audit.py", code);
    project.commit();
    project.write("stock/prices.proto", CONTRACT.replace("Audit", "Review"));
    let run = project.forge("diff --breaking");
    assert_has(&run.out, &["## Breaks", "Prices/Audit", "user/audit.py:2"]);
    assert_eq!(run.code, 1);
}

#[test]
fn a_route_behind_a_gateway_breaks_its_caller_when_it_or_the_gateway_changes() {
    for (file, before, after) in [
        ("stock/app.py", "/items", "/goods"),
        ("gate/nginx.conf", "/stock/", "/store/"),
    ] {
        let code = "fetch(`http://gate/stock/api/items/${id}`)";
        let project = system(&[("page.js", code)], false);
        project.commit();
        project.write(file, project.read(file).replace(before, after));
        let run = project.forge("diff --breaking");
        assert_has(&run.out, &["## Breaks", "/api/items", "user/page.js:1"]);
        assert_eq!(run.code, 1);
    }
}

#[test]
fn a_library_that_only_one_dotnet_program_needs_is_all_its_own() {
    let program = r#"<Project Sdk="Microsoft.NET.Sdk.Web"><ItemGroup>
        <ProjectReference Include="../Core/Core.csproj" /></ItemGroup></Project>"#;
    let project = Project::with(&[
        ("Seller/Seller.csproj", program),
        ("Core/Core.csproj", r#"<Project Sdk="Microsoft.NET.Sdk" />"#),
        ("Core/Handler.cs", "class Handler : IConsumer<Paid> {}"),
    ]);
    assert_eq!(missing(&project, &["Seller SUBSCRIBES Paid"]), None);
}

#[test]
fn a_gateways_prefix_is_no_call_of_the_endpoint_at_its_top() {
    let project = system(&[], false);
    project.write(
        "gate/nginx.conf",
        "server { location /api { proxy_pass http://stock:5000; } }",
    );
    project.write(
        "stock/app.py",
        format!("{STOCK}@app.get('/api')\ndef top():\n    pass"),
    );
    project.commit();
    project.write("stock/app.py", STOCK);
    assert_has(&project.ok("diff --breaking"), &["Nothing that"]);
}

#[test]
fn a_setting_that_the_code_no_longer_reads_is_no_certain_break() {
    let code = "import os, requests\nrequests.get(os.environ['STOCK_URL'] + '/api/items/1')";
    let project = system(&[("app.py", code)], false);
    project.remove("gate/nginx.conf");
    project.commit();
    let compose = project.read("compose.yaml");
    project.write(
        "compose.yaml",
        compose.replace("  stock: {build: ./stock}\n", ""),
    );
    project.remove("stock");
    assert_eq!(project.forge("diff --breaking").code, 1);
    project.write("user/app.py", "import os, requests");
    assert_has(&project.ok("diff --breaking"), &["## May break"]);
}
