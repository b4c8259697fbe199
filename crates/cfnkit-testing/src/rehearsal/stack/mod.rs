//! CloudFormation's part: sends requests, and reacts to the ids that come back.

mod judge;
mod send;

use std::io;

use serde_json::Value;

use super::invoker::Invoker;
use super::script::Script;
use super::world::World;
use super::{Finding, Harm, Rehearsal, neighbours};
use crate::cloudformation::{CLEANUP_ATTEMPTS, stacks};
use crate::{Event, Resource, Sandbox, ids};

pub(super) const NAME_PREFIX: &str = "cfnkit-rehearsal-";

pub(super) type Step<T = ()> = Result<T, Stop>;

/// Why a scenario cannot go on.
pub(super) enum Stop {
    Harmed(Finding),
    Io(io::Error),
}

/// How each request is delivered.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    Once,
    /// Again, once the first delivery is over.
    Twice,
    /// To two processes at once.
    Together,
    /// Once, but the first tries to reply fail.
    Flaky,
}

/// What the stack knows of a resource after one request.
#[derive(Clone, Default)]
pub(super) struct Instance {
    logical_id: String,
    id: String,
    properties: Value,
    attributes: Vec<String>,
    /// The request and its reason, if it failed.
    pub(super) failure: Option<String>,
    /// The world once the request, and any cleanup after it, was over.
    world: World,
}

impl Instance {
    pub(super) fn must_succeed(self, harm: Harm) -> Step<Self> {
        match self.failure {
            Some(failure) => Err(Stop::Harmed(Finding::new(harm, &failure))),
            None => Ok(self),
        }
    }

    fn is(&self, other: &Self) -> bool {
        (&self.logical_id, &self.id) == (&other.logical_id, &other.id)
    }
}

pub(super) struct Stack<'a> {
    rehearsal: &'a Rehearsal<'a>,
    sandbox: Sandbox,
    name: String,
    resource_type: String,
    pub(super) invoker: Invoker<'a>,
    pub(super) manner: Manner,
    /// The world before the first request.
    baseline: World,
    /// The result of the first request.
    original: Option<Instance>,
    changed_world: bool,
    sent: Vec<Event>,
    findings: Vec<Finding>,
    notes: Vec<String>,
}

impl<'a> Stack<'a> {
    pub(super) async fn new(rehearsal: &'a Rehearsal<'a>, script: &Script, name: String) -> io::Result<Self> {
        let sandbox = Sandbox::furnished_for(script.workable());
        neighbours::add(&sandbox, script);
        sandbox.create_bucket(&rehearsal.state_bucket);
        sandbox.enable_versioning(&rehearsal.state_bucket);
        sandbox.state().endpoint.request_ids = ids::Sequence::random();
        if let Some(furnish) = &rehearsal.furnish {
            furnish.call(&sandbox).await;
        }
        let mut stack = Self {
            invoker: Invoker::new(rehearsal, &sandbox).await?,
            rehearsal,
            sandbox,
            name,
            resource_type: script.resource_type.clone(),
            manner: Manner::Once,
            baseline: World::default(),
            original: None,
            changed_world: false,
            sent: Vec::new(),
            findings: Vec::new(),
            notes: Vec::new(),
        };
        stack.baseline = stack.look().await;
        Ok(stack)
    }

    pub(super) fn resource(&self, logical_id: &str) -> Resource {
        self.sandbox.resource(&self.name, logical_id, &self.resource_type)
    }

    /// Begins a later deployment, which finds no process warm.
    pub(super) fn begin_operation(&mut self) {
        self.invoker.end_processes();
        self.sandbox.set_rolling_back(false);
    }

    pub(super) fn begin_rollback(&self) {
        self.sandbox.set_rolling_back(true);
    }

    /// What the stack records when it gives up waiting for a Create.
    pub(super) fn cancelled(&self, logical_id: &str, properties: &Value) -> Instance {
        Instance {
            logical_id: logical_id.into(),
            id: stacks::made_up_id(&self.name, logical_id),
            properties: properties.clone(),
            ..Instance::default()
        }
    }

    pub(super) async fn create(&mut self, logical_id: &str, properties: &Value) -> Step<Instance> {
        let created = self.send(self.resource(logical_id).create(properties.clone()), properties).await?;
        self.original.get_or_insert_with(|| created.clone());
        Ok(created)
    }

    pub(super) async fn update(&mut self, from: &Instance, properties: &Value) -> Step<Instance> {
        let resource = self.resource(&from.logical_id);
        self.send(resource.update(&from.id, from.properties.clone(), properties.clone()), properties).await
    }

    /// A Delete, whose failure is `harm`.
    pub(super) async fn delete(&mut self, instance: &Instance, harm: Harm) -> Step {
        self.try_delete(instance).await?.must_succeed(harm).map(drop)
    }

    /// Deletes the stack.
    pub(super) async fn destroy(&mut self, live: &Instance) -> Step {
        self.begin_operation();
        self.delete(live, Harm::DeletionFails).await
    }

    /// Completes an update from `old` to `new`, with the cleanup if they are two resources.
    pub(super) async fn settle(&mut self, old: &Instance, mut new: Instance) -> Step<Instance> {
        if !new.is(old) {
            let after = self.clean_up(old).await?;
            self.expect_replacement_survived(old, &new, &after);
            new.world = after;
        }
        Ok(new)
    }

    /// Returns from `attempt`, which may have failed, to `live`.
    pub(super) async fn roll_back(&mut self, live: Instance, attempt: Instance) -> Step<Instance> {
        self.begin_rollback();
        let restored = if attempt.is(&live) {
            let swapped = self.update(&attempt, &live.properties).await?.must_succeed(Harm::RollbackFails)?;
            self.settle(&Instance { world: attempt.world.clone(), ..live.clone() }, swapped).await?
        } else {
            // The old resource is taken back, and gets no request.
            let world = self.clean_up(&attempt).await?;
            self.expect_kept(&live, &world);
            Instance { world, ..live.clone() }
        };
        self.expect_same_resource(&restored);
        self.expect_undone(&live, &attempt, &restored);
        Ok(restored)
    }

    /// A Delete that the stack survives without. Gives the world after it.
    async fn clean_up(&mut self, instance: &Instance) -> Step<World> {
        let mut deleted = self.try_delete(instance).await?;
        for _ in 1..CLEANUP_ATTEMPTS {
            if deleted.failure.is_some() {
                deleted = self.try_delete(instance).await?;
            }
        }
        if let Some(failure) = &deleted.failure {
            self.find(Harm::CleanupFails, failure);
        }
        Ok(deleted.world)
    }

    async fn try_delete(&mut self, instance: &Instance) -> Step<Instance> {
        let Instance { logical_id, id, properties, .. } = instance;
        self.send(self.resource(logical_id).delete(id, properties.clone()), properties).await
    }

    /// An unobserved world is empty, so that no check finds anything in it.
    async fn look(&self) -> World {
        match (&self.rehearsal.observe, &self.rehearsal.endpoint) {
            (Some(observe), _) => observe.call(&self.sandbox).await,
            (None, None) => World::of(&self.sandbox, &self.rehearsal.state_bucket),
            (None, Some(_)) => World::default(),
        }
    }
}
