//! The paragraphs of a finding that say what to do.

use itertools::Itertools;
use unmoor_core::base::text;
use unmoor_plan::finding::{Advice, DependsOn, Refusal};

use super::values;
use crate::report::commands;

const LONGEST_ERROR: usize = 200;

pub fn paragraph(advice: &Advice) -> String {
    match advice {
        Advice::Withheld(refusal) => format!("Its block is withheld, because {}.", reason_to_withhold(refusal)),

        Advice::PossibleMove { from, to } => format!("One choice: a moved block from {from} to {to}"),
        Advice::AcceptUnique => {
            "If they are one object, and the provider can change that in place, --accept-unique moves it.".into()
        }
        Advice::ForgetAndImportByHand => "Nothing is written, so the old would be destroyed. \
             To keep it, write a removed block together with an import block for each new address."
            .into(),
        Advice::ChooseAMove => "Nothing is written for these, so the old would be destroyed unless you choose.".into(),
        Advice::ChangeTypeThenKeys => "Change the type in one apply, and the keys in another.".into(),
        Advice::CheckIndexInState(command) => format!(
            "This holds if `{}` shows it without an index. \
             If it shows [0], a list has grown at the front: add new elements at its end.",
            commands::of_plan(command)
        ),

        Advice::RestoreOrder => "Restore the old order, and add new elements at the end.".into(),
        Advice::AvoidByOldOrder => "To avoid it, restore the old order and add new elements at the end.".into(),
        Advice::AvoidByOrder {
            attribute,
            elements,
            more,
        } => {
            let all = elements.iter().map(values::value).chain(std::iter::repeat_n("", *more));
            let listed = text::some_of(all, elements.len());
            format!("To avoid it, keep the list in this order (by {attribute}): {listed}")
        }
        Advice::OccupantMayBeWanted { address, wanted_at } => format!(
            "No commands are given, because what is now at {address} may be wanted at {wanted_at}. \
             Move it there with state mv, and run again."
        ),
        Advice::OccupantParked { address, parked_at } => format!(
            "What is now at {address} is no longer wanted. \
             The commands park it at {parked_at}, where it will be destroyed."
        ),
        Advice::UnidentifiedStayAtIndex => {
            "An object that goes by the same index and that nothing identifies, such as a password, \
             stays at its index unless a command below names it."
                .into()
        }
        Advice::AcceptNewOrder => "Or keep the new order, and run the commands. for_each avoids this for good.".into(),
        Advice::AcceptNewKeys => "Run the commands, or put the keys back.".into(),

        Advice::MendUnknownValue { attribute } => format!(
            "{attribute} comes from something that is itself created, replaced or read late in this plan. \
             Mend that first."
        ),
        Advice::ReadEarlier {
            attribute,
            data_source,
            is_certain,
            depends_on,
        } => format!(
            "{attribute} {} from {data_source}, which is read only during the apply{}",
            if *is_certain { "comes" } else { "may come" },
            cure_for_late_read(depends_on)
        ),
        Advice::RestoreThroughInputs { attribute, module } => format!(
            "{module} is downloaded, so it cannot be edited. \
             To keep the object, set the inputs or the version that give {attribute} its old value."
        ),
        Advice::RestorePart { attribute, value } => format!("To keep the object, give {attribute} the value {value}"),
        Advice::OmitAttribute { attribute } => {
            format!("To keep the object, leave {attribute} out of the configuration.")
        }
        Advice::RestoreValue { attribute, value } => format!("To keep the object, write: {attribute} = {value}"),
        Advice::RestoreHiddenValue { attribute } => {
            format!("To keep the object, give {attribute} the value that the state has.")
        }
        Advice::IgnoreChanges(attributes) => {
            format!(
                "Or add to its lifecycle block: ignore_changes = [{}]",
                attributes.join(", ")
            )
        }
        Advice::CompareAttributes => "Compare the attributes that the plan shows as changed.".into(),
        Advice::AcceptFewerSubnets => {
            "EKS cannot take a subnet from a node group, so only a new group can have fewer. If that is the \
             placement you want, apply it. The old group's nodes are drained, and a pod whose volume is in a zone \
             that the group leaves needs another node there."
                .into()
        }
        Advice::Untaint => "If the object is sound, untaint it.".into(),
        Advice::DropReplaceOption => "Plan without that option to keep it.".into(),
        Advice::UndoTrigger => "Undo that change, or take it out of replace_triggered_by for this apply.".into(),

        Advice::AnotherObject { created, differences } => {
            format!(
                "{created} is created, but it is another object: {}.",
                values::between_objects(differences)
            )
        }
        Advice::ForgetIfItShouldLive(address) => format!(
            "It will be destroyed. If it should live on outside Terraform, run again with: --forget {}",
            shlex::try_quote(address).unwrap_or_default()
        ),
        Advice::LivesOn => "As --forget asks, it will live on outside Terraform.".into(),
        Advice::UnparsedFile(file) => {
            format!("No cure is given: {file} cannot be parsed, and may ask for this destroy.")
        }
        Advice::DeposedIsExpected => "Its successor is in the state, so this is normally right.".into(),

        Advice::Import => "Import it, unless another state manages it.".into(),
        Advice::FindImportId => {
            "The error does not give the ID that an import takes. Find it as the provider's documentation says.".into()
        }
        Advice::MoveInstead => "If this state has the object, the apply after an import would delete it. \
             If its block was renamed, unmoor plan finds the move: run it in the configuration's folder, \
             with no file and no -target."
            .into(),
        Advice::DoNotImport => {
            "Do not import it: this state has it already. Give the new one another name, use a name prefix, \
             or drop create_before_destroy, which it also inherits from what depends on it."
                .into()
        }
        Advice::BucketNameTaken => {
            "Bucket names are global, and another account has this one. Choose another name.".into()
        }

        Advice::BlockedWithoutValues(address) => {
            format!("prevent_destroy blocks {address}, but its planned values are missing.")
        }
        Advice::PassErrors => {
            "Pass the plan's error output with --errors, to show which of them prevent_destroy blocks.".into()
        }
        Advice::LiftPreventDestroy => {
            "Mend what is explained above and plan again. If it still fails, set prevent_destroy to false \
             for one plan that you do not apply, and check that plan."
                .into()
        }
        Advice::MakeWholePlan => "Mend any error, make a whole plan, and check that one.".into(),
    }
}

fn cure_for_late_read(depends_on: &[DependsOn]) -> String {
    if depends_on.is_empty() {
        return ", because it refers to something that changes. Apply that change first.".into();
    }
    let listed = depends_on
        .iter()
        .map(|DependsOn { block, targets }| format!("{block} has depends_on = [{}]", targets.join(", ")))
        .join(" and ");
    format!(", because {listed}. Refer to the values that are needed instead, or apply that change first with -target.")
}

fn reason_to_withhold(refusal: &Refusal) -> String {
    match refusal {
        Refusal::PlanFailed(error) => format!("the plan failed with it: {}", text::shorten(error, LONGEST_ERROR)),
        Refusal::NoPlan => "no plan could be made with it".into(),
        Refusal::NotMoved => "the plan with it did not make the move".into(),
        Refusal::ReplacedAfterMove => {
            "the object would be replaced after the move. triggers_replace must be an object of the same strings".into()
        }
        Refusal::NotUpdatedInPlace => "the two differ in something that forces a replacement".into(),
        Refusal::StillDestroyed => "the plan with it still destroys the object".into(),
        Refusal::NothingImported => "the plan with it imports nothing".into(),
        Refusal::NotTried { plans_made } => {
            format!("{plans_made} plans were made without getting to it. Apply the others, and run again")
        }
    }
}
