//! What each type of resource is. Types and paths are lists that spaces divide; a registry module
//! is a type too, spelt as its source.

use crate::graph::{EdgeKind, NodeKind};
use crate::text::is_among;

/// Types of resources that are nodes of one sort.
pub struct NodeType {
    types: &'static str,
    pub kind: NodeKind,
    /// For a service, what runs it. For a store, the product, unless it names an engine.
    pub product: Option<&'static str>,
    /// Where it states the name by which programs know it.
    pub names: &'static str,
}

impl NodeType {
    pub fn of(kind: &str) -> Option<&'static Self> {
        NODE_TYPES.iter().find(|known| is_among(kind, known.types))
    }
}

const fn node(
    kind: NodeKind,
    product: &'static str,
    names: &'static str,
    types: &'static str,
) -> NodeType {
    NodeType {
        types,
        kind,
        product: if product.is_empty() {
            None
        } else {
            Some(product)
        },
        names,
    }
}

/// The type under which a template's outputs are among its resources.
pub const OUTPUT: &str = "Output";
pub const TASKS: &str = "AWS::ECS::TaskDefinition aws_ecs_task_definition";
pub const EVENT_RULES: &str = "AWS::Events::Rule AWS::Scheduler::Schedule \
    aws_cloudwatch_event_rule aws_scheduler_schedule";
pub const STATE_MACHINES: &str = "AWS::Serverless::StateMachine AWS::StepFunctions::StateMachine \
    aws_sfn_state_machine terraform-aws-modules/step-functions/aws";
pub const PIPELINES: &str = "AWS::CodePipeline::Pipeline aws_codepipeline";
pub const GATEWAYS: &str = "AWS::Serverless::Api AWS::Serverless::HttpApi \
    AWS::ApiGateway::RestApi AWS::ApiGatewayV2::Api aws_api_gateway_rest_api aws_apigatewayv2_api \
    terraform-aws-modules/apigateway-v2/aws";

#[rustfmt::skip]
static NODE_TYPES: &[NodeType] = {
    use NodeKind::{CloudResource, Database, Queue, Service};
    &[
        node(Service, "lambda", "function_name", "AWS::Serverless::Function AWS::Lambda::Function \
            aws_lambda_function terraform-aws-modules/lambda/aws"),
        node(Service, "ecs", "service_name name", "AWS::ECS::Service aws_ecs_service \
            terraform-aws-modules/ecs/aws//modules/service cloudposse/ecs-alb-service-task/aws"),
        node(Service, "ecs", "family", TASKS),
        node(Service, "app-runner", "service_name", "AWS::AppRunner::Service \
            aws_apprunner_service terraform-aws-modules/app-runner/aws"),
        node(Service, "step-functions", "state_machine_name name", STATE_MACHINES),
        node(Service, "codepipeline", "", PIPELINES),
        node(Service, "appsync", "", "AWS::AppSync::GraphQLApi AWS::Serverless::GraphQLApi \
            aws_appsync_graphql_api"),
        node(Service, "cloud-run", "name service_name", "google_cloud_run_service \
            google_cloud_run_v2_service google_cloud_run_v2_job \
            GoogleCloudPlatform/cloud-run/google GoogleCloudPlatform/cloud-run/google//modules/v2"),
        node(Service, "cloud-functions", "name", "google_cloudfunctions_function \
            google_cloudfunctions2_function"),
        node(Service, "container-apps", "name", "azurerm_container_app azurerm_container_app_job \
            azurerm_container_group"),
        node(Service, "azure-functions", "name", "azurerm_function_app azurerm_linux_function_app \
            azurerm_windows_function_app azurerm_function_app_flex_consumption"),
        node(Service, "app-service", "name", "azurerm_app_service azurerm_linux_web_app \
            azurerm_windows_web_app"),

        node(Database, "dynamodb", "table_name name", "AWS::DynamoDB::Table \
            AWS::DynamoDB::GlobalTable AWS::Serverless::SimpleTable aws_dynamodb_table \
            terraform-aws-modules/dynamodb-table/aws cloudposse/dynamodb/aws"),
        node(Database, "", "", "AWS::RDS::DBInstance AWS::RDS::DBCluster aws_db_instance \
            aws_rds_cluster terraform-aws-modules/rds/aws terraform-aws-modules/rds-aurora/aws \
            cloudposse/rds/aws cloudposse/rds-cluster/aws google_sql_database_instance"),
        node(Database, "redis", "", "AWS::ElastiCache::CacheCluster \
            AWS::ElastiCache::ReplicationGroup AWS::ElastiCache::ServerlessCache \
            AWS::MemoryDB::Cluster aws_elasticache_cluster aws_elasticache_replication_group \
            aws_elasticache_serverless_cache aws_memorydb_cluster \
            terraform-aws-modules/elasticache/aws cloudposse/elasticache-redis/aws \
            google_redis_instance terraform-google-modules/memorystore/google azurerm_redis_cache"),
        node(Database, "opensearch", "", "AWS::OpenSearchService::Domain \
            AWS::OpenSearchServerless::Collection aws_opensearch_domain \
            aws_opensearchserverless_collection terraform-aws-modules/opensearch/aws"),
        node(Database, "elasticsearch", "", "AWS::Elasticsearch::Domain aws_elasticsearch_domain \
            cloudposse/elasticsearch/aws"),
        node(Database, "documentdb", "", "AWS::DocDB::DBCluster aws_docdb_cluster"),
        node(Database, "neptune", "", "AWS::Neptune::DBCluster aws_neptune_cluster"),
        node(Database, "redshift", "", "AWS::Redshift::Cluster aws_redshift_cluster"),
        node(Database, "firestore", "", "google_firestore_database"),
        node(Database, "spanner", "name", "google_spanner_database"),
        node(Database, "bigtable", "name", "google_bigtable_instance"),
        node(Database, "bigquery", "dataset_id", "google_bigquery_dataset"),
        node(Database, "cosmosdb", "", "azurerm_cosmosdb_account"),
        node(Database, "postgresql", "", "google_alloydb_cluster azurerm_postgresql_server \
            azurerm_postgresql_flexible_server \
            terraform-google-modules/sql-db/google//modules/postgresql \
            GoogleCloudPlatform/sql-db/google//modules/postgresql"),
        node(Database, "mysql", "", "azurerm_mysql_server azurerm_mysql_flexible_server \
            terraform-google-modules/sql-db/google//modules/mysql \
            GoogleCloudPlatform/sql-db/google//modules/mysql"),
        node(Database, "sqlserver", "", "azurerm_mssql_server azurerm_sql_server"),

        node(Queue, "sqs", "queue_name name", "AWS::SQS::Queue aws_sqs_queue \
            terraform-aws-modules/sqs/aws"),
        node(Queue, "sns", "topic_name name", "AWS::SNS::Topic aws_sns_topic \
            terraform-aws-modules/sns/aws"),
        node(Queue, "eventbridge", "name bus_name", "AWS::Events::EventBus \
            aws_cloudwatch_event_bus terraform-aws-modules/eventbridge/aws"),
        node(Queue, "eventbridge", "", EVENT_RULES),
        node(Queue, "kinesis", "name", "AWS::Kinesis::Stream aws_kinesis_stream"),
        node(Queue, "firehose", "delivery_stream_name name", "AWS::KinesisFirehose::DeliveryStream \
            aws_kinesis_firehose_delivery_stream"),
        node(Queue, "kafka", "", "AWS::MSK::Cluster AWS::MSK::ServerlessCluster aws_msk_cluster \
            aws_msk_serverless_cluster terraform-aws-modules/msk-kafka-cluster/aws"),
        node(Queue, "", "", "AWS::AmazonMQ::Broker aws_mq_broker"),
        node(Queue, "pubsub", "name topic", "google_pubsub_topic \
            terraform-google-modules/pubsub/google"),
        node(Queue, "cloud-tasks", "name", "google_cloud_tasks_queue"),
        node(Queue, "servicebus", "name", "azurerm_servicebus_queue azurerm_servicebus_topic"),
        node(Queue, "eventhubs", "name", "azurerm_eventhub"),
        node(Queue, "eventgrid", "name", "azurerm_eventgrid_topic"),
        node(Queue, "storage-queue", "name", "azurerm_storage_queue"),

        node(CloudResource, "s3", "bucket_name bucket", "AWS::S3::Bucket aws_s3_bucket \
            terraform-aws-modules/s3-bucket/aws cloudposse/s3-bucket/aws"),
        node(CloudResource, "cognito", "", "AWS::Cognito::UserPool aws_cognito_user_pool"),
        node(CloudResource, "gcs", "name", "google_storage_bucket \
            terraform-google-modules/cloud-storage/google//modules/simple_bucket"),
        node(CloudResource, "azure-storage", "name", "azurerm_storage_account"),
    ]
};

/// Resources that are another way to reach a node, each with where it names that node.
#[rustfmt::skip]
const STAND_INS: &[(&str, &str)] = &[
    ("function_name target_function_arn", "AWS::Lambda::Alias AWS::Lambda::Version \
        AWS::Lambda::Url aws_lambda_alias aws_lambda_function_url"),
    ("integration_uri", "AWS::ApiGatewayV2::Integration aws_apigatewayv2_integration"),
    ("rest_api_id api_id", "aws_api_gateway_stage aws_api_gateway_deployment \
        aws_apigatewayv2_stage"),
    ("db_cluster_identifier cluster_identifier", "AWS::RDS::DBInstance aws_rds_cluster_instance \
        aws_docdb_cluster_instance"),
    ("stream_arn", "AWS::Kinesis::StreamConsumer aws_kinesis_stream_consumer"),
    ("bucket", "aws_s3_bucket_website_configuration"),
    ("topic", "google_pubsub_subscription"),
    ("instance", "google_sql_database"),
    ("cluster", "google_alloydb_instance"),
    ("dataset_id", "google_bigquery_table"),
    ("server_id", "azurerm_mssql_database azurerm_postgresql_flexible_server_database"),
    ("account_name", "azurerm_cosmosdb_sql_database azurerm_cosmosdb_mongo_database"),
    ("storage_account_name storage_account_id", "azurerm_storage_container"),
    ("topic_id queue_id", "azurerm_servicebus_subscription \
        azurerm_servicebus_queue_authorization_rule azurerm_servicebus_topic_authorization_rule"),
];

/// Where a resource of this type names the node that it stands for.
pub fn stand_in_paths(kind: &str) -> Option<&'static str> {
    let found = STAND_INS.iter().find(|(_, types)| is_among(kind, types));
    found.map(|(paths, _)| *paths)
}

/// A link that resources of some types set up.
pub struct Wire {
    pub types: &'static str,
    /// Where the link's source is named, or [`ITSELF`].
    pub from: &'static str,
    pub kind: EdgeKind,
    pub to: &'static str,
}

/// In place of paths, the resource that sets the link up.
pub const ITSELF: &str = "";

const fn wire(types: &'static str, from: &'static str, kind: EdgeKind, to: &'static str) -> Wire {
    Wire {
        types,
        from,
        kind,
        to,
    }
}

const FUNCTIONS: &str = "AWS::Serverless::Function AWS::Serverless::StateMachine \
    AWS::Lambda::Function aws_lambda_function terraform-aws-modules/lambda/aws";
const MAPPINGS: &str = "AWS::Lambda::EventSourceMapping aws_lambda_event_source_mapping";
const FIREHOSES: &str = "AWS::KinesisFirehose::DeliveryStream aws_kinesis_firehose_delivery_stream";
const DATA_SOURCES: &str = "AWS::AppSync::DataSource aws_appsync_datasource";
const PIPES: &str = "AWS::Pipes::Pipe aws_pipes_pipe";

#[rustfmt::skip]
pub static WIRES: &[Wire] = {
    use EdgeKind::{Calls, Publishes, Subscribes, Uses, Writes};
    &[
        wire(FUNCTIONS, ITSELF, Subscribes, "Events.*.Properties.Queue Events.*.Properties.Stream \
            Events.*.Properties.Topic Events.*.Properties.Bucket Events.*.Properties.Broker \
            Events.*.Properties.EventBusName Events.*.Properties.UserPool \
            Events.*.Properties.Pattern.detail.bucket.name \
            event_source_mapping.*.event_source_arn"),
        wire(FUNCTIONS, ITSELF, Publishes, "DeadLetterQueue.TargetArn dead_letter_target_arn \
            dead_letter_config.target_arn **.DestinationConfig.*.Destination \
            destination_on_failure destination_on_success"),
        wire(MAPPINGS, "function_name", Subscribes, "event_source_arn"),
        wire(MAPPINGS, "function_name", Publishes, "destination_config.*.destination \
            destination_config.*.destination_arn"),
        wire("AWS::Lambda::EventInvokeConfig aws_lambda_function_event_invoke_config",
            "function_name", Publishes, "destination_config.*.destination"),
        wire("AWS::SNS::Subscription aws_sns_topic_subscription",
            "endpoint", Subscribes, "topic_arn"),
        wire("AWS::SNS::Topic terraform-aws-modules/sns/aws",
            "Subscription.Endpoint subscriptions.*.endpoint", Subscribes, ITSELF),
        wire("AWS::SQS::Queue aws_sqs_queue terraform-aws-modules/sqs/aws",
            ITSELF, Publishes, "redrive_policy.deadLetterTargetArn"),
        wire("aws_sqs_queue_redrive_policy",
            "queue_url", Publishes, "redrive_policy.deadLetterTargetArn"),
        wire("AWS::S3::Bucket", "NotificationConfiguration.*.Function \
            NotificationConfiguration.*.Queue NotificationConfiguration.*.Topic",
            Subscribes, ITSELF),
        wire("aws_s3_bucket_notification terraform-aws-modules/s3-bucket/aws//modules/notification",
            "**.lambda_function_arn **.function_arn **.queue_arn **.topic_arn",
            Subscribes, "bucket"),
        wire("AWS::Cognito::UserPool aws_cognito_user_pool", "lambda_config.*", Subscribes, ITSELF),
        wire(EVENT_RULES, ITSELF, Subscribes, "event_bus_name event_pattern.detail.bucket.name"),
        wire(EVENT_RULES, "Targets.Arn Target.Arn *.ecs_parameters.task_definition_arn",
            Subscribes, ITSELF),
        wire(EVENT_RULES, ITSELF, Publishes, "*.dead_letter_config.arn"),
        wire("aws_cloudwatch_event_target", "rule", Publishes, "dead_letter_config.arn"),
        wire(PIPELINES, ITSELF, Uses, "artifact_store.location"),
        wire(PIPES, "source", Publishes, "**.dead_letter_config.arn"),
        wire("aws_cloudwatch_event_target",
            "arn ecs_target.task_definition_arn", Subscribes, "rule"),
        wire("terraform-aws-modules/eventbridge/aws", "targets.*.arn", Subscribes, ITSELF),
        wire(PIPES, "target enrichment", Subscribes, "source"),
        wire(FIREHOSES, ITSELF, Subscribes, "*.kinesis_stream_arn"),
        wire(FIREHOSES, ITSELF, Writes, "*.bucket_arn *.domain_arn"),
        wire(FIREHOSES, ITSELF, Calls, "**.processors.parameters.parameter_value"),
        wire(DATA_SOURCES, "api_id", Calls, "lambda_config.lambda_function_arn \
            lambda_config.function_arn"),
        wire(DATA_SOURCES, "api_id", Uses, "dynamodb_config.table_name"),
        wire(DATA_SOURCES, "api_id", Publishes, "event_bridge_config.event_bus_arn"),
        wire("AWS::Serverless::GraphQLApi", ITSELF, Uses, "DataSources.DynamoDb.*.TableName"),
        wire("AWS::Serverless::GraphQLApi", ITSELF, Calls, "DataSources.Lambda.*.FunctionArn"),

        wire("google_cloudfunctions_function google_cloudfunctions2_function", ITSELF, Subscribes,
            "event_trigger.resource event_trigger.pubsub_topic event_trigger.event_filters.value"),
        wire("google_cloud_run_v2_service google_cloud_run_v2_job",
            ITSELF, Uses, "**.cloud_sql_instance.instances"),
        wire("google_pubsub_subscription", "push_config.push_endpoint bigquery_config.table \
            cloud_storage_config.bucket", Subscribes, "topic"),
        wire("google_pubsub_subscription",
            "topic", Publishes, "dead_letter_policy.dead_letter_topic"),
        wire("google_storage_notification", "topic", Subscribes, "bucket"),
        wire("google_eventarc_trigger",
            "destination.cloud_run_service.service destination.cloud_function",
            Subscribes, "transport.pubsub.topic matching_criteria.value"),
        wire("azurerm_eventgrid_event_subscription", "azure_function_endpoint.function_id \
            webhook_endpoint.url eventhub_endpoint_id service_bus_queue_endpoint_id \
            service_bus_topic_endpoint_id", Subscribes, "scope"),
    ]
};
