//! Follows values through expressions. Conditions are not computed: every branch counts.

use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Expression, ForExpr, FuncCall, Object, ObjectKey, Traversal, TraversalOperator,
};
use hcl_edit::template::ForTemplateExpr;
use hcl_edit::visit::{self, Visit};
use hcl_edit::{Decorated, Ident};

use super::objects::WrittenKey;
use super::scope::Scope;
use super::value::{Step, Value};
use crate::mistakes::subnets::is_cidr;

/// Keeps a long chain of locals from overflowing the stack.
const DEEPEST: usize = 200;
/// The result of each is made of its arguments, with their keys and elements as they were.
const PASSING_FUNCTIONS: [&str; 11] = [
    "coalesce",
    "coalescelist",
    "concat",
    "merge",
    "nonsensitive",
    "reverse",
    "sensitive",
    "slice",
    "tolist",
    "tomap",
    "try",
];

/// Visiting an expression that is not understood counts all that is in it as used.
impl Visit for Scope<'_> {
    fn visit_expr(&mut self, expression: &Expression) {
        self.use_whole(expression);
    }

    /// The default visit passes over the collection of a `%{ for }`, so all that the loop reads would look ignored.
    fn visit_for_template_expr(&mut self, each: &ForTemplateExpr) {
        let outer_iterators = self.iterators.len();
        self.begin_loop(each.key_var.as_ref(), &each.value_var, &each.collection_expr);
        self.visit_template(&each.template);
        self.iterators.truncate(outer_iterators);
    }
}

impl Scope<'_> {
    pub fn follow(&mut self, expression: &Expression) -> Value {
        if self.depth == DEEPEST {
            self.objects.give_up();
            return Value::default();
        }
        self.depth += 1;
        let value = match expression {
            Expression::Object(object) => self.follow_object(object),
            Expression::Array(array) => self.follow_any_of(array.iter()).under(Step::Element),
            Expression::Parenthesis(parenthesis) => self.follow(parenthesis.inner()),
            Expression::Variable(name) => self.iterator(name.as_str()).cloned().unwrap_or_default(),
            Expression::Traversal(traversal) => self.follow_traversal(traversal),
            Expression::FuncCall(call) => self.follow_function(call),
            Expression::ForExpr(for_expression) => self.follow_for(for_expression),
            Expression::Conditional(conditional) => {
                self.use_whole(&conditional.cond_expr);
                self.follow_any_of([&conditional.true_expr, &conditional.false_expr])
            }
            Expression::BinaryOp(operation) => {
                self.follow_operation(operation);
                Value::default()
            }
            _ => {
                visit::visit_expr(self, expression);
                Value::default()
            }
        };
        self.depth -= 1;
        value
    }

    pub fn use_whole(&mut self, expression: &Expression) {
        let value = self.follow(expression);
        self.objects.use_whole(&value);
    }

    pub fn follow_elements(&mut self, collection: &Expression) -> Value {
        let value = self.follow(collection);
        self.objects.read_any_key(value)
    }

    fn follow_any_of<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expression>) -> Value {
        Value::any_of(expressions.into_iter().map(|expression| self.follow(expression)))
    }

    fn follow_object(&mut self, object: &Object) -> Value {
        let mut value = Value::default();
        let mut keys = Vec::new();
        for (key, item) in object {
            let part = self.follow(item.expr());
            if let Some(name) = key_name(key) {
                value.put(Step::Key(name.to_owned()), part);
                keys.push(WrittenKey {
                    name: name.to_owned(),
                    line: self.file.line_of(item.expr()),
                    holds_cidr: spells_cidr(item.expr()),
                });
            } else {
                self.visit_object_key(key);
                value.put(Step::AnyKey, part);
            }
        }
        if self.is_users_own && !keys.is_empty() {
            let id = self.objects.add(self.module, &self.file.name, keys);
            value.objects.insert(id);
        }
        value
    }

    fn follow_traversal(&mut self, traversal: &Traversal) -> Value {
        let root = traversal.expr.as_variable().map_or("", |root| root.as_str());
        if self.iterator(root).is_none()
            && let Some((first, rest)) = traversal.operators.split_first()
            && let Some(name) = attribute_name(first.value())
        {
            if root == "var" {
                let value = self.variables.get(name).cloned().unwrap_or_default();
                return self.apply(value, rest);
            }
            if root == "local" {
                let value = self.local(name);
                return self.apply(value, rest);
            }
        }
        let value = self.follow(&traversal.expr);
        self.apply(value, &traversal.operators)
    }

    fn apply(&mut self, mut value: Value, mut operators: &[Decorated<TraversalOperator>]) -> Value {
        while let Some((operator, rest)) = operators.split_first() {
            operators = rest;
            value = match operator.value() {
                TraversalOperator::GetAttr(name) => self.objects.read_key(self.module, &value, name.as_str()),
                TraversalOperator::Index(key) => self.index(value, key),
                TraversalOperator::LegacyIndex(_) => self.objects.read_any_key(value),
                TraversalOperator::FullSplat(_) => return self.apply(value.splat(), rest).under(Step::Element),
                // After `.*`, only what is written with a dot applies to each element.
                TraversalOperator::AttrSplat(_) => {
                    let dotted = rest.iter().take_while(|next| is_dotted(next.value())).count();
                    operators = &rest[dotted..];
                    self.apply(value.splat(), &rest[..dotted]).under(Step::Element)
                }
            };
        }
        value
    }

    fn index(&mut self, collection: Value, key: &Expression) -> Value {
        match key.as_str() {
            // `list["0"]` is the list's first element.
            Some(name) if name.parse::<f64>().is_err() => self.objects.read_key(self.module, &collection, name),
            _ => {
                self.use_whole(key);
                self.objects.read_any_key(collection)
            }
        }
    }

    fn begin_loop(&mut self, key: Option<&Decorated<Ident>>, value: &Decorated<Ident>, collection: &Expression) {
        let elements = self.follow_elements(collection);
        if let Some(key) = key {
            self.iterators.push((key.as_str().to_owned(), Value::default()));
        }
        self.iterators.push((value.as_str().to_owned(), elements));
    }

    fn follow_for(&mut self, expression: &ForExpr) -> Value {
        let intro = &expression.intro;
        let outer_iterators = self.iterators.len();
        self.begin_loop(intro.key_var.as_ref(), &intro.value_var, &intro.collection_expr);
        if let Some(condition) = &expression.cond {
            self.use_whole(&condition.expr);
        }
        if let Some(key) = &expression.key_expr {
            self.use_whole(key);
        }
        let item = self.follow(&expression.value_expr);
        self.iterators.truncate(outer_iterators);

        match (&expression.key_expr, expression.grouping) {
            (None, _) => item.under(Step::Element),
            (Some(_), false) => item.under(Step::AnyKey),
            (Some(_), true) => item.under(Step::Element).under(Step::AnyKey),
        }
    }

    fn follow_function(&mut self, call: &FuncCall) -> Value {
        let name = built_in_name(call);
        let arguments: Vec<&Expression> = call.args.iter().collect();
        let passes = PASSING_FUNCTIONS.contains(&name);
        match (name, arguments.as_slice(), call.args.expand_final()) {
            (_, _, false) if passes => self.follow_any_of(call.args.iter()),
            (_, [others @ .., expanded], true) if passes => {
                let mut value = self.follow_any_of(others.iter().copied());
                value.include(self.follow_elements(expanded));
                value
            }
            ("lookup" | "element", [collection, key, default @ ..], false) => {
                let collection = self.follow(collection);
                let mut value = self.index(collection, key);
                value.include(self.follow_any_of(default.iter().copied()));
                value
            }
            ("flatten", [list], false) => self.follow(list).flattened().under(Step::Element),
            ("values", [map], false) => self.follow_elements(map).under(Step::Element),
            ("one", [list], false) => self.follow_elements(list),
            ("keys" | "length", [collection], false) => {
                self.follow_elements(collection);
                Value::default()
            }
            ("can", [attempt @ Expression::Traversal(_)], false) => {
                self.follow(attempt);
                Value::default()
            }
            _ => {
                self.visit_func_args(&call.args);
                Value::default()
            }
        }
    }

    /// Modules ask of nearly every argument whether it is null or empty. Neither question reads a key.
    fn follow_operation(&mut self, operation: &BinaryOp) {
        let is_equality = matches!(operation.operator.value(), BinaryOperator::Eq | BinaryOperator::NotEq);
        if is_equality && operation.rhs_expr.is_null() {
            self.follow(&operation.lhs_expr);
        } else if let Some(collection) = tested_for_emptiness(operation) {
            let value = self.follow(collection);
            self.objects.test_for_emptiness(&value);
        } else {
            self.visit_binary_op(operation);
        }
    }
}

/// The `x` of `length(x) > 0`, `length(x) == 0` and `x != {}`.
fn tested_for_emptiness(operation: &BinaryOp) -> Option<&Expression> {
    use BinaryOperator::{Eq, Greater, NotEq};

    match (&operation.lhs_expr, *operation.operator.value(), &operation.rhs_expr) {
        (Expression::FuncCall(call), Eq | NotEq | Greater, Expression::Number(number))
            if built_in_name(call) == "length" && !call.args.expand_final() && number.value().as_u64() == Some(0) =>
        {
            call.args.get(0)
        }
        (collection, Eq | NotEq, Expression::Object(object)) if object.is_empty() => Some(collection),
        _ => None,
    }
}

/// Empty for a provider's function, which may do anything under the same name.
fn built_in_name(call: &FuncCall) -> &str {
    if call.name.is_namespaced() {
        ""
    } else {
        call.name.name.as_str()
    }
}

/// `None` for a key that is computed.
pub fn key_name(key: &ObjectKey) -> Option<&str> {
    match key {
        ObjectKey::Ident(name) => Some(name.as_str()),
        ObjectKey::Expression(expression) => expression.as_str(),
    }
}

fn attribute_name(operator: &TraversalOperator) -> Option<&str> {
    match operator {
        TraversalOperator::GetAttr(name) => Some(name.as_str()),
        TraversalOperator::Index(key) => key.as_str(),
        _ => None,
    }
}

fn is_dotted(operator: &TraversalOperator) -> bool {
    matches!(
        operator,
        TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_)
    )
}

fn spells_cidr(expression: &Expression) -> bool {
    match expression {
        Expression::Array(items) => items.iter().any(spells_cidr),
        _ => expression.as_str().is_some_and(is_cidr),
    }
}
