//! What a variable's `type` does to the value that it is given.

use hcl_edit::expr::{Expression, Object};

use super::expressions::key_name;
use super::scope::Scope;
use super::value::{Step, Value};

impl Scope<'_> {
    pub fn convert(&mut self, mut value: Value, constraint: &Expression) -> Value {
        if constraint.as_variable().is_some_and(|name| name.as_str() == "any") {
            return value;
        }
        let call = constraint.as_func_call();
        let constructor = call.map_or("", |call| call.name.name.as_str());
        match (constructor, call.and_then(|call| call.args.get(0))) {
            ("optional", Some(inner)) => self.convert(value, inner),
            ("object", Some(Expression::Object(attributes))) => self.convert_to_object(&value, attributes),
            ("map" | "list", Some(element)) => {
                for (step, part) in std::mem::take(&mut value.parts) {
                    value.put(step, self.convert(part, element));
                }
                value
            }
            // A set compares its elements whole, so any key that is left can keep two of them apart.
            ("set", Some(element)) => {
                let elements = self.convert(value.take(&Step::Element), element);
                self.objects.use_whole(&elements);
                self.objects.use_whole(&value);
                Value::default()
            }
            _ => {
                self.objects.use_whole(&value);
                Value::default()
            }
        }
    }

    /// Terraform builds a new object from the declared attributes, so nothing later can read another key.
    fn convert_to_object(&mut self, value: &Value, attributes: &Object) -> Value {
        let mut converted = Value::default();
        for (key, constraint) in attributes {
            let Some(name) = key_name(key) else {
                self.objects.use_whole(value);
                continue;
            };
            let part = self.objects.read_key(self.module, value, name);
            converted.put(Step::Key(name.to_owned()), self.convert(part, constraint.expr()));
        }
        converted
    }
}
