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

/// The links of `user` that have this verb, without their start.
fn targets(project: &Project, verb: &str) -> Vec<String> {
    let start = format!("user {verb} ");
    let links = project.links().into_iter();
    links
        .filter_map(|link| Some(link.strip_prefix(&start)?.to_owned()))
        .collect()
}

/// Each serves `GET /health`, and `GET /api/items` from a file that does not say `/api`.
const MOUNTS: [&[(&str, &str)]; 3] = [
    &[
        (
            "src/main.rs",
            r#"use actix_web::{App, web};
            fn main() {
                App::new().configure(crate::routes::health::init)
                    .service(web::scope("/api").configure(routes::items::init));
            }"#,
        ),
        (
            "src/routes/health.rs",
            r#"use actix_web::web;
            pub fn init(cfg: &mut web::ServiceConfig) {
                cfg.route("/health", web::get().to(ok));
            }"#,
        ),
        (
            "src/routes/items.rs",
            r#"use actix_web::web;
            pub fn init(cfg: &mut web::ServiceConfig) {
                cfg.service(web::scope("/items").route("", web::get().to(list)));
            }"#,
        ),
    ],
    &[
        (
            "src/main.rs",
            r#"use actix_web::{App, web};
            use items::list;
            fn main() {
                App::new().route("/health", web::get().to(ok))
                    .service(web::scope("/api").service(list));
            }"#,
        ),
        (
            "src/items.rs",
            r#"use actix_web::get; #[get("/items")] pub async fn list() {}"#,
        ),
    ],
    &[
        (
            "site/urls.py",
            "from django.urls import include, path
urlpatterns = [path('health', Ok.as_view({'get': 'ok'})), path('api/', include('shop.urls'))]",
        ),
        (
            "shop/urls/__init__.py",
            "from .items import urlpatterns as item_urls\nurlpatterns = [*item_urls]",
        ),
        (
            "shop/urls/items.py",
            "from django.urls import path
urlpatterns = [path('items', Items.as_view({'get': 'list'}))]",
        ),
    ],
];

#[test]
fn a_route_has_the_prefix_that_another_file_gives_it() {
    for files in MOUNTS {
        let served = targets(&system(files, false), "OWNS");
        assert_eq!(served, ["GET /api/items", "GET /health"], "{files:#?}");
    }
}

/// Each reads and writes `orders`, and with it `lines`.
const RELATIONS: [&[(&str, &str)]; 4] = [
    &[(
        "Order.java",
        r#"@Entity @Table(name = "orders")
        class OrderCredential { @OneToMany(cascade = CascadeType.ALL) List<Line> lines; }
        @Entity @Table(name = "lines") class Line {}
        @Entity @Table(name = "idle") class Idle { @OneToMany List<Part> parts; }
        @Entity @Table(name = "parts") class Part {}
        interface Orders extends JpaRepository<OrderCredential, Long> {}
        class Shop { Orders repo; void touch() { repo.save(repo.findById(1)); } }"#,
    )],
    &[
        (
            "Order.kt",
            "package shop\n\n@Entity\n@Table(name = \"orders\")\nclass Order(\n\
             @OneToMany(cascade = [CascadeType.ALL])\nvar lines: List<Line> = listOf()\n)\n",
        ),
        (
            "Line.kt",
            "package shop\n\n@Entity\n@Table(name = \"lines\")\nclass Line {\nvar id = 0\n}\n",
        ),
        (
            "Shop.kt",
            "interface Orders : JpaRepository<Order, Long>\n\nclass Shop(val repo: Orders) {\n\
             fun touch() {\nrepo.save(repo.findById(1))\n}\n}\n",
        ),
    ],
    &[(
        "models.py",
        "from sqlalchemy import select
class Order(Base):
    __tablename__ = 'orders'
    lines = relationship('Line', cascade='all')
class Line(Base):
    __tablename__ = 'lines'
def touch(session):
    session.execute(select(Order))
    session.add(Order())",
    )],
    &[(
        "order.ts",
        "import { Entity } from 'typeorm';
        @Entity('orders') class Order {
            @OneToMany(() => Line, (line) => line.order, { cascade: true }) lines: Line[];
            @OneToMany(() => Note, (note) => note.order) notes: Note[];
        }
        @Entity('lines') class Line {}
        @Entity('notes') class Note {}
        class Shop {
            constructor(private orders: Repository<Order>) {}
            touch() { this.orders.save(this.orders.find()); }
        }",
    )],
];

#[test]
fn a_table_that_only_a_relation_leads_to_is_possibly_used() {
    for files in RELATIONS {
        let project = system(files, false);
        for verb in ["READS", "WRITES"] {
            assert_eq!(targets(&project, verb), ["lines", "orders"], "{files:#?}");
        }
        assert_has(&project.ok("map -f json"), &["only a relation leads to it"]);
    }
}

/// Each reads `sales`.
const READERS: [&[(&str, &str)]; 3] = [
    &[
        (
            "order.ts",
            "import { Schema } from '@nestjs/mongoose';
            @Schema({ collection: 'sales' }) export class Order {}",
        ),
        (
            "store.ts",
            "export abstract class Store {
                constructor(protected model: Model) {}
                all() { return this.model.find(); }
            }",
        ),
        (
            "orders.ts",
            "import { InjectModel } from '@nestjs/mongoose';
            import { Order } from './order';
            class Orders extends Store {
                constructor(@InjectModel(Order.name) model: Model) { super(model); }
            }",
        ),
    ],
    &[(
        "Shop.cs",
        "class ShopContext : DbContext {
            public DbSet<Sale> Sales { get; set; }
            public DbSet<Note> Notes { get; set; }
        }
        class Shop {
            ShopContext _db;
            IEnumerable<Sale> All() { _db.Notes.Add(note); return _db.Sales; }
        }",
    )],
    &[
        (
            "open.go",
            "package shop\nimport \"go.mongodb.org/mongo-driver/mongo\"\n\
             var SaleCollection = db.Collection(\"sales\")\n",
        ),
        (
            "list.go",
            "package shop\nfunc List() { SaleCollection.Find(ctx, filter) }\n",
        ),
    ],
];

#[test]
fn a_table_is_read_through_a_base_class_a_bare_set_or_another_file() {
    for files in READERS {
        let read = targets(&system(files, false), "READS").join(" ");
        assert_eq!(read.to_lowercase(), "sales", "{files:#?}");
    }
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
fn an_injected_topic_is_known_only_if_it_is_the_one_of_its_type() {
    let sender = "class Sender {
        NewTopic topic;
        KafkaTemplate<String, Sale> kafka;
        void sell(Sale sale) { kafka.send(topic.name(), sale); }
    }";
    let sold = r#"@Bean NewTopic sold() { return TopicBuilder.name("sold").build(); }"#;
    let paid = r#"@Bean NewTopic paid() { return new NewTopic("paid", 1, 1); }"#;
    for (beans, expected) in [(sold.to_owned(), "sold"), (format!("{sold}\n{paid}"), "")] {
        let topics = format!("class Topics {{ {beans} }}");
        let project = system(&[("Sender.java", sender), ("Topics.java", &topics)], false);
        assert_eq!(targets(&project, "PUBLISHES").join(" "), expected);
    }
}

#[test]
fn a_shared_dotnet_library_counts_as_far_as_interfaces_lead_into_it() {
    let web = r#"<Project Sdk="Microsoft.NET.Sdk.Web">
        <ItemGroup><ProjectReference Include="../Data/Data.csproj" /></ItemGroup></Project>"#;
    let project = Project::with(&[
        ("Data/Data.csproj", r#"<Project Sdk="Microsoft.NET.Sdk" />"#),
        (
            "Data/Sales.cs",
            r#"class Sales : ISales { void Add() { Run("INSERT INTO sales (id) VALUES (1)"); } }"#,
        ),
        ("user/user.csproj", web),
        (
            "user/Till.cs",
            r#"class Till { ISales sales; string url = "/till"; }"#,
        ),
        ("other/other.csproj", web),
        (
            "other/List.cs",
            r#"class List { void Fill() { urls.Add("/list"); } }"#,
        ),
    ]);
    assert_eq!(project.links(), ["user WRITES sales"]);
}

#[test]
fn a_workload_that_is_named_after_a_product_runs_the_code_that_is_one() {
    let pom = "<project><artifactId>registry</artifactId></project>";
    let project = Project::with(&[
        (
            "compose.yaml",
            "services: {eureka-server: {image: shop/eureka-server}}",
        ),
        ("registry/pom.xml", pom),
        ("registry/Dockerfile", "FROM eclipse-temurin"),
        ("registry/Main.java", "@EnableEurekaServer class Main {}"),
    ]);
    let graph = project.json("map -f json");
    assert_eq!(items(&graph["nodes"]).len(), 1, "{graph}");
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
