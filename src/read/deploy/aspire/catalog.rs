//! What each of Aspire's `Add…` methods adds.

use crate::text::is_among;

/// Methods for servers, without `Add`, each with an image of its product.
const SERVERS: [(&str, &str); 30] = [
    ("Postgres", "postgres"),
    ("AzurePostgresFlexibleServer", "postgres"),
    ("MySql", "mysql"),
    ("SqlServer", "mssql"),
    ("AzureSqlServer", "mssql"),
    ("Oracle", "oracle-database"),
    ("MongoDB", "mongo"),
    ("AzureCosmosDB", "cosmos-db"),
    ("Redis", "redis"),
    ("AzureRedis", "redis"),
    ("AzureManagedRedis", "redis"),
    ("Garnet", "redis"),
    ("Valkey", "valkey"),
    ("Elasticsearch", "elasticsearch"),
    ("Qdrant", "qdrant"),
    ("Milvus", "milvus-db"),
    ("RabbitMQ", "rabbitmq"),
    ("AzureServiceBus", "amqp"),
    ("Kafka", "kafka"),
    ("AzureEventHubs", "kafka"),
    ("Nats", "nats"),
    ("ActiveMQ", "activemq"),
    ("AzureStorage", "azurite"),
    ("MinioContainer", "minio"),
    ("AzureKeyVault", "vault"),
    ("Keycloak", "keycloak"),
    ("Seq", "seq"),
    ("MailPit", "mailpit"),
    ("Ollama", "ollama"),
    ("Yarp", "yarp"),
];
/// Methods whose second argument is the folder of a program, or a file in it.
const PROGRAMS: &str = "Project CSharpApp AzureFunctionsProject NpmApp NodeApp ViteApp YarnApp \
    PnpmApp BunApp DenoApp JavaScriptApp NextJsApp PythonApp PythonProject PythonModule \
    UvicornApp UvApp GolangApp RustApp SpringApp JavaApp Dockerfile";

/// What a method adds to the model.
pub enum Addition {
    Program,
    /// Its second argument is the image.
    Container,
    Server {
        image: &'static str,
    },
    Database,
    /// Its third argument is the folder that it runs in.
    Executable,
}

impl Addition {
    pub fn of(method: &str) -> Option<Self> {
        let thing = method.strip_prefix("Add")?;
        let server = SERVERS.iter().find(|(name, _)| *name == thing);
        match thing {
            "Container" => Some(Self::Container),
            "Executable" => Some(Self::Executable),
            "Database" | "CosmosDatabase" => Some(Self::Database),
            _ if is_among(thing, PROGRAMS) => Some(Self::Program),
            _ => server.map(|(_, image)| Self::Server { image }),
        }
    }
}
