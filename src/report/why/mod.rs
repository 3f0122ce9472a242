//! Explanations as a tree for the terminal, as JSON, or as a Mermaid chart.

pub(super) mod words;

use std::collections::BTreeSet;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::json;
use unmoor_core::base::error::Result;
use unmoor_core::base::text;
use unmoor_core::why::{self, Answer, Node, Outlook, Question};

use super::commands::Speller;
use super::outcome::Outcome;
use crate::gateways::shell::Shell;

const CAUTION: &str = "These delete things, so read them first. What Terraform manages is better left to Terraform.";
const MOST_ERRORS_SHOWN: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Mermaid,
    Markdown,
}

/// A node in words that are free of control characters.
#[derive(Serialize)]
struct Branch {
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    outlook: Option<Remark>,
    children: Vec<Branch>,
}

#[derive(Serialize)]
struct Remark {
    kind: Outlook,
    text: String,
}

impl Branch {
    fn of(node: &Node, speller: &Speller) -> Self {
        let address = node
            .address
            .as_ref()
            .map(|address| format!(" ({address})"))
            .unwrap_or_default();
        let remark = |advice: &_| Remark {
            text: text::one_line(&words::advice(advice, speller)),
            kind: advice.outlook(),
        };
        Self {
            label: text::one_line(&(words::about(&node.about) + &address)),
            outlook: node.advice.as_ref().map(remark),
            children: node.children.iter().map(|child| Self::of(child, speller)).collect(),
        }
    }

    fn not_checked(&self) -> Vec<&String> {
        let own = self
            .outlook
            .iter()
            .filter(|remark| remark.kind == Outlook::NotChecked)
            .map(|remark| &remark.text);
        own.chain(self.children.iter().flat_map(Self::not_checked)).collect()
    }
}

pub fn outcome(answer: &Answer, question: &Question, shell: &Shell, format: Format) -> Result<Outcome> {
    let speller = &Speller::new(shell, &question.keep.iter().cloned().collect())
        .with_kubernetes_flags(&question.kubernetes_flags);
    let trees: Vec<Branch> = answer.trees.iter().map(|tree| Branch::of(tree, speller)).collect();
    let not_checked: BTreeSet<&String> = trees.iter().flat_map(Branch::not_checked).collect();
    let mut commands = Vec::new();
    for command in &answer.commands {
        match command {
            why::Command::Change(ruling) => commands.extend(speller.lines(ruling)),
            why::Command::Wait(wait, condition) => commands.push(speller.wait(wait, condition.as_ref())),
        }
    }
    // The AWS CLI has no flag for a role, and the reader's own account may have the same names.
    if let Some(role) = &shell.role_arn
        && !commands.is_empty()
    {
        let also = if question.has_external_id {
            ", and add --external-id to unmoor's"
        } else {
            ""
        };
        commands.insert(
            0,
            format!("# run the AWS CLI's commands as {}{also}", text::one_line(role)),
        );
    }
    let exit = answer.status.exit();
    let unexplained = &question.unexplained;
    match format {
        Format::Json => Outcome::json(
            exit,
            &json!({
                "status": answer.status,
                "trees": trees,
                "commands": commands,
                "not_checked": not_checked,
                "unexplained": unexplained,
            }),
        ),
        Format::Mermaid => Ok(Outcome::text(exit, &mermaid(&trees, &commands, unexplained))),
        Format::Markdown => {
            let trees = text(&trees, &commands, &not_checked, unexplained);
            Ok(Outcome::styled(exit, text::fenced("text", &trees)))
        }
        Format::Text => Ok(Outcome::styled(
            exit,
            text(&trees, &commands, &not_checked, unexplained),
        )),
    }
}

fn heading(remark: &Remark) -> (&'static str, Style) {
    match remark.kind {
        Outlook::Goes => ("goes by itself", AnsiColor::Green.on_default()),
        Outlook::Action => ("needs action", AnsiColor::Red.on_default()),
        Outlook::Note => ("note", Style::new().dimmed()),
        Outlook::NotChecked => ("not checked", AnsiColor::Yellow.on_default()),
    }
}

fn error_list(errors: &[String]) -> String {
    let lines: Vec<String> = errors
        .iter()
        .map(|error| format!("  {}\n", text::one_line(error)))
        .collect();
    text::fit(&lines, lines.iter().take(MOST_ERRORS_SHOWN).map(String::len).sum())
}

fn text(trees: &[Branch], commands: &[String], not_checked: &BTreeSet<&String>, unexplained: &[String]) -> String {
    let mut output = String::new();
    let bold = Style::new().bold();
    for tree in trees {
        branch(tree, "", "", &mut output);
        output += "\n";
    }
    if !unexplained.is_empty() {
        output += &format!(
            "{bold}Errors that were not explained:{bold:#}\n{}\n",
            error_list(unexplained)
        );
    }
    if !commands.is_empty() {
        output += &format!("{bold}Commands, in order.{bold:#} {CAUTION}\n");
        output.extend(
            commands
                .iter()
                .map(|command| format!("  {}\n", text::one_line(command))),
        );
    }
    if !not_checked.is_empty() {
        let missing = text::some_of(not_checked, usize::MAX);
        output += &format!("\nThis is incomplete without {missing}; see `unmoor policy why`, and its --rbac.");
    }
    output
}

fn branch(node: &Branch, lead: &str, indent: &str, output: &mut String) {
    let style = if lead.is_empty() {
        Style::new().bold()
    } else {
        Style::new()
    };
    *output += &format!("{lead}{style}{}{style:#}", node.label);
    if let Some(outlook) = &node.outlook {
        let (heading, style) = heading(outlook);
        *output += &format!("  {style}[{heading}: {}]{style:#}", outlook.text);
    }
    *output += "\n";
    for (index, child) in node.children.iter().enumerate() {
        let (joint, below) = if index + 1 == node.children.len() {
            ("└─ ", "   ")
        } else {
            ("├─ ", "│  ")
        };
        branch(child, &format!("{indent}{joint}"), &format!("{indent}{below}"), output);
    }
}

fn mermaid(trees: &[Branch], commands: &[String], unexplained: &[String]) -> String {
    let mut output = "```mermaid\nflowchart LR\n".to_owned();
    let mut count = 0;
    for tree in trees {
        chart(tree, None, &mut count, &mut output);
    }
    output += "```\n";
    if !unexplained.is_empty() {
        output += &format!(
            "\nErrors that were not explained:\n\n{}",
            text::fenced("text", &error_list(unexplained))
        );
    }
    if !commands.is_empty() {
        output += &format!("\n{CAUTION}\n\n{}", text::fenced("sh", &commands.join("\n")));
    }
    output
}

fn chart(node: &Branch, parent: Option<usize>, count: &mut usize, output: &mut String) {
    // Mermaid reads `#35;` as a character, so nothing in a label can act as markup.
    let escape = |text: &str| -> String {
        text.chars()
            .map(|c| {
                if c.is_alphanumeric() || " -_./:,()".contains(c) {
                    c.into()
                } else {
                    format!("#{};", c as u32)
                }
            })
            .collect()
    };
    let own = *count;
    *count += 1;
    let outlook = node
        .outlook
        .as_ref()
        .map(|outlook| format!("<br>{}: {}", heading(outlook).0, escape(&outlook.text)));
    *output += &format!("  n{own}[\"{}{}\"]\n", escape(&node.label), outlook.unwrap_or_default());
    if let Some(parent) = parent {
        output.push_str(&format!("  n{parent} --> n{own}\n"));
    }
    for child in &node.children {
        chart(child, Some(own), count, output);
    }
}

#[cfg(test)]
mod tests {
    use unmoor_core::guard::Keep;
    use unmoor_core::why::About;

    use super::*;

    fn tree() -> Branch {
        let remark = |kind, text: &str| {
            Some(Remark {
                kind,
                text: text.into(),
            })
        };
        let node = |label: &str, outlook, children| Branch {
            label: label.into(),
            outlook,
            children,
        };
        let hostile = Branch::of(
            &About::Arn("ALB \"]; <b>\x1b[2J`".into()).node(),
            &Speller::new(&Shell::default(), &Keep::default()),
        );
        let owner = Branch {
            children: vec![node("Ingress shop/web", remark(Outlook::Action, "sweep"), vec![])],
            ..hostile
        };
        let gap = node("NAT", remark(Outlook::NotChecked, "ec2:X"), vec![]);
        node("subnet subnet-1", None, vec![node("2 ENIs", None, vec![owner]), gap])
    }

    #[test]
    fn text_is_a_tree() {
        let plain = anstream::adapter::strip_str(&text(&[tree()], &[], &BTreeSet::new(), &[])).to_string();
        insta::assert_snapshot!(plain, @r#"
        subnet subnet-1
        ├─ 2 ENIs
        │  └─ ALB "]; <b>[2J`
        │     └─ Ingress shop/web  [needs action: sweep]
        └─ NAT  [not checked: ec2:X]
        "#);
    }

    #[test]
    fn a_label_cannot_leave_its_mermaid_node() {
        assert!(mermaid(&[tree()], &[], &[]).contains("n2[\"ALB #34;#93;#59; #60;b#62;#91;2J#96;\"]\n  n1 --> n2\n"));
    }
}
