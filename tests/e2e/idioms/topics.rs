//! Topics that are named apart from where they are published or consumed.

use super::*;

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
