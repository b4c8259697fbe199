//! `Custom::Task`: decides whether a request runs the steps, and cancels a run that was given up.

use cfnkit::state::Lease;
use cfnkit::{Context, Done, Error, Outcome, Resource, Result};
use cfnkit_api::Models;
use cfnkit_types::Facts;
use cfnkit_types::api::Location;
use cfnkit_types::api::task::{Properties, Trigger, Work};
use cfnkit_types::select::Attributes;
use cfnkit_types::steps::{Kept, Program};
use serde_json::json;

use super::interpreter::Stop;
use super::journal::{Job, Journal, Purpose, answer_again, inputs};
use super::run::Run;

/// With rollback turned off, a stack may go back several updates at once.
const MAX_FINISHED_RUNS: usize = 4;

pub(crate) struct Tasks {
    pub(crate) facts: Facts,
}

impl Resource for Tasks {
    defined_by!(Properties);

    async fn create(&self, cx: &Context, properties: Properties) -> Outcome<Attributes> {
        // A task that runs only when its stack is deleted must not find out then that its role is out of reach.
        cx.role().await?;
        let is_new_region = cx.replaced::<Location>()?.is_some();
        apply(cx, &properties, if is_new_region { Trigger::Update } else { Trigger::Create }).await
    }

    async fn update(&self, cx: &Context, properties: Properties) -> Outcome<Attributes> {
        apply(cx, &properties, Trigger::Update).await
    }

    async fn delete(&self, cx: &Context, _: Location) -> Outcome<()> {
        cx.transaction(cx.token(), async |lease, journal: &mut Journal| {
            let inputs = inputs(cx, json!("StackDelete"));
            give_up_other_run(cx, lease, journal, &inputs).await;
            if let Some(work) = journal.on_stack_delete.clone()
                && cx.is_stack_deletion().await?
                && let Err(stop) =
                    run(cx, lease, journal, &work, &work.compile(Models::installed()?)?, inputs).await
            {
                return stop.into_outcome(cx);
            }
            *journal = Journal::default();
            Ok(Done(()))
        })
        .await
    }
}

async fn apply(cx: &Context, properties: &Properties, trigger: Trigger) -> Outcome<Attributes> {
    let program =
        properties.compile(Some(Models::installed().map_err(Error::refusal)?)).map_err(Error::refusal)?;
    let (work, on_stack_delete) = (&properties.work, properties.runs_on(Trigger::StackDelete));
    if on_stack_delete && cx.stack_id().is_none() {
        return Err(Error::refusal(
            "RunOn has StackDelete, and a direct call has no stack. Use Custom::ApiResource's Delete.",
        ));
    }
    let inputs = inputs(cx, json!([work.steps, work.function_name, work.payload, properties.shared.refresh]));
    cx.transaction(cx.token(), async |lease, journal: &mut Journal| {
        give_up_other_run(cx, lease, journal, &inputs).await;
        (journal.owner, journal.on_stack_delete) = (cx.label(), on_stack_delete.then(|| work.clone()));

        let Some(earlier) = run_that_stands(cx, journal, &inputs, properties.runs_on(trigger)).await? else {
            return match run(cx, lease, journal, work, &program, inputs.clone()).await {
                Ok((run, attributes)) => {
                    add_finished(journal, run);
                    attributes.map(Done)
                }
                Err(stop) => stop.into_outcome(cx),
            };
        };
        let attributes = answer_again(cx, &program, &Kept::default(), &earlier).await?;
        add_finished(journal, Run { inputs: inputs.clone(), ..earlier });
        Ok(Done(attributes))
    })
    .await
}

/// The run whose replies answer this request, or `None` if the steps have to run.
async fn run_that_stands(
    cx: &Context,
    journal: &Journal,
    inputs: &str,
    is_triggered: bool,
) -> Result<Option<Run>> {
    let last = journal.finished.last();
    let same = journal.finished.iter().find(|run| run.inputs == inputs);
    let stands = if last.is_some_and(|last| last.inputs == inputs) {
        last
    } else if cx.is_rollback().await? {
        same.or(last)
    } else if is_triggered {
        return Ok(None);
    } else {
        last
    };
    Ok(Some(stands.cloned().unwrap_or_default()))
}

fn add_finished(journal: &mut Journal, run: Run) {
    journal.finished.retain(|earlier| earlier.inputs != run.inputs);
    journal.finished.push(run);
    journal.finished.drain(..journal.finished.len().saturating_sub(MAX_FINISHED_RUNS));
}

async fn run(
    cx: &Context,
    lease: &Lease,
    journal: &mut Journal,
    work: &Work,
    program: &Program,
    inputs: String,
) -> Result<(Run, Result<Attributes>), Stop> {
    journal.cleanup_steps = work.cancel.clone();
    let purpose = if work.cancel.is_empty() { Purpose::Apply } else { Purpose::ApplyOrCancel };
    match journal.run(cx, lease, Job { program, earlier: &Kept::default(), inputs, purpose }).await {
        Err(Stop::Timeout(error) | Stop::Failure(error)) => Err(match cancel(cx, lease, journal).await {
            Ok(()) => error.into(),
            Err(failure) => error.advise(format_args!("Its Cancel steps failed too. {failure}")).into(),
        }),
        finished_or_paused => finished_or_paused,
    }
}

/// A request with other `inputs` shows that the stack has given up on the pending run.
async fn give_up_other_run(cx: &Context, lease: &Lease, journal: &mut Journal, inputs: &str) {
    if journal.pending.as_ref().is_none_or(|run| run.inputs == inputs) {
        return;
    }
    // This request is a rollback or a Delete, and its failure would leave the stack stuck.
    if cancel(cx, lease, journal).await.is_err() {
        tracing::error!("the Cancel steps failed, so what the task began may still be running");
    }
    (journal.pending, journal.cleanup) = (None, None);
}

/// Runs the stored `Cancel` steps for the pending run, if it may have left work running.
async fn cancel(cx: &Context, lease: &Lease, journal: &mut Journal) -> Result<()> {
    let Some(pending) = journal.pending.clone().filter(Run::needs_cancelling) else { return Ok(()) };
    let program = Program::stored(Models::installed()?, "Cancel", &journal.cleanup_steps)?;
    let job =
        Job { program: &program, earlier: &pending.kept, inputs: pending.began_in, purpose: Purpose::Cancel };
    match journal.run(cx, lease, job).await {
        Err(stop) => stop.into_outcome::<()>(cx).map(drop),
        Ok(_) => {
            journal
                .pending
                .iter_mut()
                .flat_map(|run| &mut run.failure)
                .for_each(|it| it.left_work_running = false);
            Ok(())
        }
    }
}
