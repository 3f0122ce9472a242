//! Reads every log of `logs.txt`, whose head gives the format.

use std::collections::BTreeSet;

use unmoor_core::{
    terraform::log,
    why::{self, SubjectKind},
};

#[test]
fn each_log_gives_what_failed_in_it() {
    let cases: Vec<&str> = include_str!("logs.txt").split("\n=== ").skip(1).collect();
    assert!(cases.len() > 50);
    let mut wrong = Vec::new();
    for case in cases {
        let (head, text) = case.split_once("\n---\n").unwrap();
        let controls = [("<ESC>", "\x1b"), ("<NBSP>", "\u{a0}"), ("<TAB>", "\t"), ("<CR>", "\r")];
        let text = controls
            .iter()
            .fold(text.to_owned(), |text, (name, character)| text.replace(name, character));
        let (mut subjects, mut unexplained) = (BTreeSet::new(), 0);
        for line in head.lines().skip(1) {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["expect", kind, id, fate] => {
                    subjects.insert(format!("{:?} {id} {fate}", kind.parse::<SubjectKind>().unwrap()));
                }
                ["unexplained", count] => unexplained = count.parse().unwrap(),
                _ => panic!("not an expectation: {line}"),
            }
        }

        let found = why::failures(&log::parse(&text), &BTreeSet::new());

        let describe = |one: &why::Subject| {
            format!(
                "{:?} {} {}",
                one.kind,
                one.id,
                if one.doomed { "doomed" } else { "named" }
            )
        };
        let described: BTreeSet<String> = found.subjects.iter().map(describe).collect();
        if described != subjects || found.unexplained.len() != unexplained {
            wrong.push(format!(
                "{head}\nfound {described:?}, unexplained {:?}",
                found.unexplained
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
