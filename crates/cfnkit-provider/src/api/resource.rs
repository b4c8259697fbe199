//! `Custom::ApiResource`. The framework claims its `Key`, and this module decides which steps a request runs.

use cfnkit::state::Lease;
use cfnkit::{Context, Done, Error, Outcome, Ownership, Resource};
use cfnkit_api::Models;
use cfnkit_types::Facts;
use cfnkit_types::api::resource::{Programs, Properties, Thing};
use cfnkit_types::select::Attributes;
use cfnkit_types::steps::{Instruction, Kept, Program};
use serde_json::{Map, Value, json};

use super::journal::{Job, Journal, Purpose, answer_again, inputs};
use super::run::Run;

pub(crate) struct ApiResources {
    pub(crate) facts: Facts,
}

/// A Create or an Update, while the journal is locked.
struct Request<'a> {
    cx: &'a Context,
    properties: &'a Properties,
    programs: &'a Programs,
    inputs: String,
}

impl Resource for ApiResources {
    defined_by!(Properties);
    const OWNERSHIP: Ownership = Ownership::Setting;

    async fn create(&self, cx: &Context, properties: Properties) -> Outcome<Attributes> {
        let programs = properties.compile(Some(Models::installed().map_err(Error::refusal)?))?;
        let request = Request::new(cx, &properties, &programs);
        cx.role().await?;
        cx.transaction(cx.token(), async |lease, journal: &mut Journal| match journal.finished.last() {
            None => request.create(lease, journal).await,
            // This is a redelivery, or an adoption. No step runs, so a rollback of the adoption has nothing to undo.
            Some(last) if last.inputs == request.inputs && journal.cleanup_steps == properties.delete => {
                request.answer(journal).await
            }
            Some(_) => Err(Error::refusal(
                "The resource that has this Key has another Create, Update, Delete or Refresh. Adopt it with the \
                 same ones, and change them in a later deployment.",
            )),
        })
        .await
    }

    async fn update(&self, cx: &Context, properties: Properties) -> Outcome<Attributes> {
        let programs = properties.compile(Some(Models::installed().map_err(Error::refusal)?));
        let programs = programs.map_err(Error::refusal)?;
        let request = Request::new(cx, &properties, &programs);
        cx.transaction(cx.token(), async |lease, journal: &mut Journal| request.update(lease, journal).await)
            .await
    }

    async fn delete(&self, cx: &Context, _: Thing) -> Outcome<()> {
        // The holders share one journal, so only the last of them undoes its Create.
        if cx.claim::<Map<String, Value>>()?.holders().len() > 1 {
            return Ok(Done(()));
        }
        cx.transaction(cx.token(), async |lease, journal: &mut Journal| {
            if let Some(earlier) = replies_to_undo(journal) {
                let program = Program::stored(Models::installed()?, "Delete", &journal.cleanup_steps)?;
                let inputs = inputs(cx, json!(journal.cleanup_steps));
                let job = Job { program: &program, earlier: &earlier, inputs, purpose: Purpose::Delete };
                if let Err(stop) = journal.run(cx, lease, job).await {
                    return stop.into_outcome(cx);
                }
            }
            *journal = Journal::default();
            Ok(Done(()))
        })
        .await
    }
}

/// The replies of `Create`, if the thing is known to be this resource's.
fn replies_to_undo(journal: &Journal) -> Option<Kept> {
    let create = journal.finished.first().or(journal.pending.as_ref())?;
    let is_ours =
        create.first_write_succeeded.unwrap_or(journal.create_only_reads && !journal.finished.is_empty());
    if !is_ours {
        tracing::warn!("the first write of Create is not known to have succeeded, so Delete does not run");
    }
    is_ours.then(|| create.kept.clone())
}

impl<'a> Request<'a> {
    fn new(cx: &'a Context, properties: &'a Properties, programs: &'a Programs) -> Self {
        let inputs = inputs(cx, json!([properties.create, properties.update, properties.shared.refresh]));
        Self { cx, properties, programs, inputs }
    }

    async fn create(&self, lease: &Lease, journal: &mut Journal) -> Outcome<Attributes> {
        let Self { cx, programs: Programs { create: program, delete, .. }, .. } = self;
        // A second run would take what the first one wrote for a setting's earlier value.
        match journal.pending.as_ref().filter(|run| run.may_have_written()) {
            Some(Run { failure: Some(failure), .. }) => return Err(Error::new(&failure.reason)),
            Some(run) if run.inputs != self.inputs => {
                return Err(Error::new(
                    "A Create with other steps is half done. Delete this resource first.",
                ));
            }
            Some(run) => delete.check_kept(&run.kept, None)?,
            None => {}
        }
        journal.owner = cx.label();
        journal.cleanup_steps = self.properties.delete.clone();
        journal.create_only_reads = !program.steps.iter().any(Instruction::is_write);
        self.run(lease, journal, program, &Kept::default()).await
    }

    async fn update(&self, lease: &Lease, journal: &mut Journal) -> Outcome<Attributes> {
        let Self { cx, programs: Programs { update: program, delete, .. }, .. } = self;
        let Some(earlier) = journal.finished.first().map(|create| create.kept.clone()) else {
            return Err(Error::refusal(
                "The provider has no record of this resource's Create, so it cannot tell what Update would change. \
                 Give the resource a new Key.",
            ));
        };
        delete.check_kept(&earlier, None).map_err(Error::refusal)?;
        let given_up = journal.pending.take_if(|run| run.inputs != self.inputs);
        let last = journal.finished.last_mut().expect("the Create is finished");
        if given_up.is_some_and(|run| run.may_have_written()) {
            // The thing is now like neither set of properties.
            last.inputs.clear();
        }

        let outcome = if last.inputs == self.inputs {
            self.answer(journal).await?
        } else if !program.steps.is_empty() {
            program.check_kept(&earlier, None).map_err(Error::refusal)?;
            self.run(lease, journal, program, &earlier).await?
        } else if cx.is_rollback().await? {
            tracing::warn!(
                "the earlier properties have no Update, so the thing stays as the failed update left it"
            );
            Done(answer_again(cx, &self.programs.create, &Kept::default(), &journal.finished[0]).await?)
        } else {
            return Err(Error::refusal(
                "Create, Update or Refresh has changed, and there is no Update to run. Add Update steps or, if this \
                 is another thing, give it another Key.",
            ));
        };
        if let Done(_) = outcome {
            (journal.owner, journal.cleanup_steps) = (cx.label(), self.properties.delete.clone());
        }
        Ok(outcome)
    }

    async fn run(
        &self,
        lease: &Lease,
        journal: &mut Journal,
        program: &Program,
        earlier: &Kept,
    ) -> Outcome<Attributes> {
        let job = Job { program, earlier, inputs: self.inputs.clone(), purpose: Purpose::Apply };
        // A failed run is about to be replaced by a new attempt, which must not hide that it wrote.
        if let (Some(run), Some(last)) = (&journal.pending, journal.finished.last_mut())
            && run.may_have_written()
        {
            last.inputs.clear();
        }
        match journal.run(self.cx, lease, job).await {
            Ok((run, attributes)) => {
                journal.finished.truncate(1);
                journal.finished.push(run);
                attributes.map(Done)
            }
            Err(stop) => stop.into_outcome(self.cx),
        }
    }

    /// The attributes, when no step has to run.
    async fn answer(&self, journal: &Journal) -> Outcome<Attributes> {
        let Self { cx, programs, .. } = self;
        match &journal.finished[..] {
            [create, update] => answer_again(cx, &programs.update, &create.kept, update).await,
            finished => answer_again(cx, &programs.create, &Kept::default(), &finished[0]).await,
        }
        .map(Done)
    }
}
