//! Reads a tool's arguments into a struct, whose fields also give the tool's schema.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::problem::{Problem, Result, suggest};

/// Whole numbers up to this are exact as floats.
const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The schema of each field of `T`, by its name.
pub fn properties<T: JsonSchema>() -> JsonObject {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>();
    let fields = schema
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flatten();
    fields
        .map(|(key, schema)| (key.clone(), terse(schema)))
        .collect()
}

/// Only what a model needs of a schema: no descriptions or bounds, no null, and a plain `enum`.
fn terse(schema: &Value) -> Value {
    // schemars puts null last.
    if let Some(first) = schema["anyOf"].get(0) {
        return terse(first);
    }
    if let Some(variants) = schema["oneOf"].as_array() {
        let words: Vec<&Value> = variants.iter().map(|variant| &variant["const"]).collect();
        return json!({ "type": "string", "enum": words });
    }
    let kind = &schema["type"];
    let mut terse = json!({ "type": kind.get(0).unwrap_or(kind) });
    for key in ["items", "default"] {
        if !schema[key].is_null() {
            terse[key] = schema[key].clone();
        }
    }
    terse
}

/// The arguments of one call, each of which the tool has.
pub struct ToolArguments {
    values: JsonObject,
    schemas: &'static JsonObject,
}

impl ToolArguments {
    pub fn new(tool: &str, schemas: &'static JsonObject, given: JsonObject) -> Result<Self> {
        let mut values = JsonObject::new();
        for (key, value) in given {
            let Some(schema) = schemas.get(&key) else {
                let known: Vec<&str> = schemas.keys().map(String::as_str).collect();
                return Err(Problem::new(
                    format!("`{tool}` has no argument `{key}`"),
                    suggest(&key, &known),
                ));
            };
            values.insert(key, normalised(value, schema));
        }
        Ok(Self { values, schemas })
    }

    /// Every field of `T` must be optional.
    pub fn parse<T: DeserializeOwned>(self) -> Result<T> {
        // serde does not say which field is wrong, so each is tried alone first.
        for (key, value) in &self.values {
            if let Err(error) = serde_json::from_value::<T>(json!({ key: value })) {
                let hint = format!("its schema is {}", self.schemas[key]);
                return Err(Problem::new(format!("`{key}`: {error}"), hint));
            }
        }
        serde_json::from_value(self.values.into())
            .map_err(|error| Problem::new(error.to_string(), "see the tool's schema"))
    }
}

/// To JSON Schema, 2.0 is an integer. An empty list says as little as none.
fn normalised(value: Value, schema: &Value) -> Value {
    if schema["type"] == "integer"
        && let Some(number) = value.as_f64()
        && number.fract() == 0.0
        && number.abs() <= LARGEST_EXACT
    {
        return (number as i64).into();
    }
    if value == json!([]) {
        Value::Null
    } else {
        value
    }
}
