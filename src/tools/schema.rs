//! Parameter schemas in the flat shape that every MCP client accepts.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

/// The schema of `T`, with one plain type per property and no references, unions or formats.
pub fn flat<T: JsonSchema>() -> Map<String, Value> {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let derived = settings.into_generator().into_root_schema_for::<T>().to_value();
    let properties = derived["properties"].as_object().into_iter().flatten();
    let properties = properties.map(|(name, schema)| (name.clone(), flat_property(schema)));

    let mut schema = Map::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), Value::Object(properties.collect()));
    if let Some(required) = derived.get("required") {
        schema.insert("required".into(), required.clone());
    }
    schema
}

fn flat_property(derived: &Value) -> Value {
    let mut alternatives = Vec::new();
    collect_alternatives(derived, &mut alternatives);
    let strings_at = |key: &str| -> Vec<&str> {
        let values = alternatives.iter().map(|schema| &schema[key]);
        let values = values
            .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        values.filter_map(Value::as_str).collect()
    };

    let kind = strings_at("type").into_iter().find(|kind| *kind != "null").unwrap_or("string");
    // Some clients reject `integer`.
    let mut flat = json!({ "type": if kind == "integer" { "number" } else { kind } });
    let choices = [strings_at("enum"), strings_at("const")].concat();
    if !choices.is_empty() {
        flat["enum"] = choices.into();
    }
    if let Some(description) = derived["description"].as_str().filter(|text| !text.is_empty()) {
        flat["description"] = description.replace('\n', " ").into();
    }
    flat
}

fn collect_alternatives<'a>(schema: &'a Value, found: &mut Vec<&'a Value>) {
    found.push(schema);
    for key in ["anyOf", "oneOf"] {
        for alternative in schema[key].as_array().into_iter().flatten() {
            collect_alternatives(alternative, found);
        }
    }
}
