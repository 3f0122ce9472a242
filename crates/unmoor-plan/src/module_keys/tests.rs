//! Small modules that use their arguments as the well-known ones do.

use super::{SourceFile, ignored_keys};
use crate::finding::{Cause, IgnoredKey, Mistake};

const GROUPS: &str = "{ apps = { name = 1, subnets = [] } }";
const FOUND: &[&str] = &["subnets -> subnet_ids"];
const NOTHING: &[&str] = &[];
/// As terraform-aws-modules/eks 19 reads a node group.
const READS_GROUPS: &str = r#"
    variable "x" { type = any }
    resource "r" "group" {
      for_each = { for k, v in var.x : k => v if var.create }
      name     = lookup(each.value, "name", each.key)
      subnets  = try(each.value.subnet_ids, var.subnet_ids)
    }
"#;

/// Each file with its module's address, its name and its text.
fn ignored_in(files: &[(&str, &str, &str)]) -> Vec<IgnoredKey> {
    let findings = ignored_keys(|wanted| {
        let mut sources = Vec::new();
        for &(module, name, text) in files {
            if module == wanted {
                sources.push(SourceFile {
                    name: name.into(),
                    text: format!("{text}\n"),
                });
            }
        }
        (!sources.is_empty()).then_some(sources)
    });
    let mut keys = Vec::new();
    for finding in findings {
        if let Cause::Mistake(Mistake::IgnoredKey(key)) = finding.cause {
            keys.push(key);
        }
    }
    keys
}

fn reports(files: &[(&str, &str, &str)]) -> Vec<String> {
    let keys = ignored_in(files);
    keys.iter()
        .map(|key| format!("{} -> {}", key.key, key.nearest))
        .collect()
}

fn call(source: &str, argument: &str) -> String {
    format!("module \"m\" {{\n source = \"{source}\"\n x = {argument}\n}}\n")
}

fn reports_for(root: &str, module: &str) -> Vec<String> {
    // Nothing is reported for a file that does not parse, so a slip in a test's HCL would pass unseen.
    for text in [root, module] {
        assert!(hcl_edit::parser::parse_body(text).is_ok(), "{text}");
    }
    reports(&[("", "main.tf", root), ("module.m.", "m.tf", module)])
}

fn output(expression: &str) -> String {
    format!("output \"o\" {{\n value = {expression}\n}}\n")
}

#[test]
fn the_report_says_where_the_key_is_written() {
    let root = call("a/b/c", "{\n apps = {\n subnets = [\"10.0.1.0/24\"]\n }\n }");
    let expected = IgnoredKey {
        file: "main.tf".into(),
        line: 5,
        key: "subnets".into(),
        argument: "x.apps".into(),
        nearest: "subnet_ids".into(),
        has_cidr_for_subnet_id: true,
    };
    let files = [("", "main.tf", root.as_str()), ("module.m.", "m.tf", READS_GROUPS)];
    assert_eq!(ignored_in(&files), [expected]);
}

#[test]
fn a_key_is_ignored_only_if_no_use_of_the_value_could_read_it() {
    for (expression, expected) in [
        ("var.x != null", FOUND),
        ("length(var.x)", FOUND),
        ("keys(var.x)", FOUND),
        ("length(var.x.apps) > 0", FOUND),
        ("var.x.apps != {}", FOUND),
        ("can(var.x.apps)", FOUND),
        ("var.x[var.chosen].name", FOUND),
        ("values(var.x)[*].name", FOUND),
        ("flatten([for g in var.x : [g]])[0].name", FOUND),
        ("merge(values(var.x)...).name", FOUND),
        ("\"${var.x.apps.name}-nodes\"", FOUND),
        ("\"%{ for g in var.x }${g.name}%{ endfor }\"", FOUND),
        ("var.x.other.subnets", FOUND),
        ("[for var in [] : var.x]", FOUND),
        ("var.x.apps.subnets", NOTHING),
        ("var.x[\"apps\"][\"subnets\"]", NOTHING),
        ("can(var.x.apps.subnets)", NOTHING),
        ("lookup(var.x.apps, \"subnets\", [])", NOTHING),
        ("lookup(var.other, \"k\", var.x.apps).subnets", NOTHING),
        ("(var.flag ? {} : var.x.apps).subnets", NOTHING),
        ("values(var.x)[*].subnets", NOTHING),
        ("values(var.x).*.subnets[0]", NOTHING),
        ("values(var.x)[\"0\"].subnets", NOTHING),
        ("var.x.apps[*].subnets", NOTHING),
        ("[var.x.apps].0.subnets", NOTHING),
        ("element(concat([], [var.x.apps]), 0).subnets", NOTHING),
        ("one(flatten([[[var.x.apps]]])).subnets", NOTHING),
        ("merge({}, values(var.x)...).subnets", NOTHING),
        ("{ for g in var.x : g.name => g... }.a[0].subnets", NOTHING),
        ("{ (var.key) = var.x.apps }.a.subnets", NOTHING),
        ("[for g in var.x : 1 if g.subnets != null]", NOTHING),
        ("\"%{ for g in var.x }${g.subnets}%{ endfor }\"", NOTHING),
        ("\"%{ for k, v in var.x.apps }${k}%{ endfor }\"", NOTHING),
        ("\"%{ if true }%{ else }${var.x.apps.subnets}%{ endif }\"", NOTHING),
        ("<<-T\n %{ for g in var.x ~}\n ${g.subnets}\n %{ endfor ~}\n T", NOTHING),
        // These cannot be followed.
        ("var.x", NOTHING),
        ("[var.x.apps]", NOTHING),
        ("var.x.apps[var.key]", NOTHING),
        ("lookup(var.x.apps, var.key, null)", NOTHING),
        ("[for k, v in var.x.apps : k]", NOTHING),
        ("contains(keys(var.x.apps), \"name\")", NOTHING),
        ("length(var.x.apps) > 1", NOTHING),
        ("var.x.apps == var.other", NOTHING),
        ("jsonencode(var.x)", NOTHING),
        ("templatefile(\"t\", { groups = var.x })", NOTHING),
        ("provider::p::merge(var.x.apps).name", NOTHING),
    ] {
        let module = format!("{READS_GROUPS}{}", output(expression));
        assert_eq!(reports_for(&call("a/b/c", GROUPS), &module), expected, "{expression}");
    }
}

#[test]
fn the_nearest_key_may_have_a_prefix() {
    let reads = output("[var.x.verify, var.x.chart_version, var.x.taints, var.x.startup_taint]");
    let module = format!("variable \"x\" {{}}\n{reads}");
    for (argument, expected) in [
        ("{ version = 1 }", "version -> chart_version"),
        ("{ verfy = 1 }", "verfy -> verify"),
        ("{ taint = 1 }", "taint -> taints"),
    ] {
        assert_eq!(reports_for(&call("a/b/c", argument), &module), [expected]);
    }
}

#[test]
fn a_type_decides_whatever_the_module_does_afterwards() {
    let group = "object({ name = string, subnet_ids = optional(list(string), []) })";
    for (constraint, argument, expected) in [
        (format!("map({group})"), GROUPS, FOUND),
        (format!("object({{ apps = optional({group}) }})"), GROUPS, FOUND),
        (format!("list({group})"), "[{ subnets = [] }]", FOUND),
        (format!("set({group})"), "[{ subnets = [] }]", FOUND),
        (format!("map({group})"), "{ subnets = { name = 1 } }", NOTHING),
        (format!("tuple([{group}])"), "[{ subnets = [] }]", NOTHING),
        ("map(object({ name = string, subnets = any }))".into(), GROUPS, NOTHING),
        ("object({ apps = any })".into(), GROUPS, NOTHING),
        ("map(any)".into(), GROUPS, NOTHING),
    ] {
        let module = format!("variable \"x\" {{\n type = {constraint}\n}}\n{}", output("var.x"));
        assert_eq!(reports_for(&call("a/b/c", argument), &module), expected, "{constraint}");
    }
}

#[test]
fn blocks_and_locals_are_followed() {
    let dynamic = |iterator: &str, content: &str| {
        let body = format!("for_each = var.x\n {iterator}\n content {{\n a = {content}\n}}");
        format!("resource \"r\" \"d\" {{\n dynamic \"rule\" {{\n {body}\n}}\n}}")
    };
    let validation = "variable \"y\" {\n validation {\n condition = can(var.x.apps.subnets)\n}\n}";
    for (more, expected) in [
        (dynamic("", "rule.value.name"), FOUND),
        (dynamic("", "rule.value.subnets"), NOTHING),
        (dynamic("", "rule.value"), NOTHING),
        (dynamic("iterator = it", "it.value.name"), FOUND),
        (dynamic("iterator = it", "it.value.subnets"), NOTHING),
        ("locals {\n a = local.b.name\n b = var.x.apps\n}".into(), FOUND),
        ("locals {\n a = local.b.subnets\n b = var.x.apps\n}".into(), NOTHING),
        ("locals {\n a = [local.a, var.x]\n}".into(), FOUND),
        (validation.into(), NOTHING),
    ] {
        let module = format!("{READS_GROUPS}{more}");
        assert_eq!(reports_for(&call("a/b/c", GROUPS), &module), expected, "{more}");
    }
}

#[test]
fn the_caller_may_build_the_argument_and_may_read_it_too() {
    let locals = format!("locals {{\n groups = {GROUPS}\n}}\n");
    let default = format!("variable \"groups\" {{\n default = {GROUPS}\n}}\n");
    let with_own_read = format!("{locals}{}", output("local.groups.apps.subnets"));
    for (before, argument, expected) in [
        ("", "{ apps = { name = 1, subnet_ids = [] } }", NOTHING),
        ("", "{ for z in var.zones : z => { \"subnets\" = [z] } }", FOUND),
        ("", "{ apps = merge(var.common, { subnets = [] }) }", FOUND),
        ("", "{ apps = { (subnets) = [] } }", NOTHING),
        (locals.as_str(), "local.groups", FOUND),
        (locals.as_str(), "{ apps = { name = local.groups.apps.name } }", NOTHING),
        (default.as_str(), "var.groups", FOUND),
        (with_own_read.as_str(), "local.groups", NOTHING),
    ] {
        let root = format!("{before}{}", call("a/b/c", argument));
        assert_eq!(reports_for(&root, READS_GROUPS), expected, "{root}");
    }
}

#[test]
fn a_key_that_alone_makes_the_object_count_is_not_ignored() {
    let module = format!("{READS_GROUPS}{}", output("length(var.x.apps) > 0"));
    let root = call("a/b/c", "{ apps = { subnets = [] } }");
    assert_eq!(reports_for(&root, &module), NOTHING);
}

#[test]
fn a_value_is_followed_into_the_next_module() {
    let passes_on = format!("variable \"x\" {{}}\n{}", call("./inner", "var.x"));
    let writes_its_own = format!("variable \"x\" {{}}\n{}", call("./inner", GROUPS));
    let also_reads = format!("{READS_GROUPS}{}", call("./inner", "var.x"));
    for (source, middle, inner, expected) in [
        ("a/b/c", &passes_on, READS_GROUPS, FOUND),
        ("./own", &writes_its_own, READS_GROUPS, FOUND),
        ("a/b/c", &writes_its_own, READS_GROUPS, NOTHING),
        ("a/b/c", &passes_on, "variable \"x\" {}", NOTHING),
        ("a/b/c", &also_reads, "variable \"x\" {}", FOUND),
        ("a/b/c", &also_reads, "variable \"of_another_version\" {}", NOTHING),
        ("a/b/c", &also_reads, "variable \"x\" {", NOTHING),
    ] {
        let root = call(source, GROUPS);
        let files = [
            ("", "main.tf", root.as_str()),
            ("module.m.", "m.tf", middle.as_str()),
            ("module.m.module.m.", "inner.tf", inner),
        ];
        assert_eq!(reports(&files), expected, "{source} {middle} {inner}");
    }
    assert_eq!(
        reports_for(&call("a/b/c", GROUPS), &also_reads),
        NOTHING,
        "not installed"
    );
}

#[test]
fn a_file_that_is_not_understood_may_read_any_key() {
    let root = call("a/b/c", GROUPS);
    for (name, text, expected) in [
        ("more.tf.json", r#"{"output": {"o": {"value": "${var.x}"}}}"#, NOTHING),
        ("types_override.tf", "variable \"x\" {}", NOTHING),
        ("m.tofu", "variable \"x\" {}", NOTHING),
        ("broken.tf", "output {", NOTHING),
        ("backend.tf.json", r#"{"terraform": {"backend": {"s3": {}}}}"#, FOUND),
    ] {
        let files = [
            ("", "main.tf", root.as_str()),
            ("module.m.", "m.tf", READS_GROUPS),
            ("module.m.", name, text),
        ];
        assert_eq!(reports(&files), expected, "{name}");
    }
}

#[test]
fn locals_that_are_too_deep_or_too_large_silence_every_report() {
    for (count, value) in [(1000, "NEXT"), (40, "{ a = NEXT, b = NEXT }")] {
        let mut module = format!("{READS_GROUPS}locals {{\n");
        for index in 0..count {
            let next = format!("local.l{}", index + 1);
            module += &format!("l{index} = {}\n", value.replace("NEXT", &next));
        }
        module += &format!("l{count} = var.x\n}}");
        assert_eq!(reports_for(&call("a/b/c", GROUPS), &module), NOTHING, "{value}");
    }
}
