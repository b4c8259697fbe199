//! Answers a request that changes nothing. A lookup may keep its answers, so that a rollback gets the earlier one.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::record::keep_last;
use super::{Id, Lifecycle, data};
use crate::context::Rollback;
use crate::digest::{digest, fingerprint};
use crate::request::{Action, Answer, Failure, Success, Verb};
use crate::role::{ROLE_ARN, RoleChoice};
use crate::state::{Locking, Record};
use crate::{Context, Query, Result};

/// With rollback turned off, a stack may go back several updates at once.
const MAX_ANSWERS: usize = 4;
/// A larger answer fits in no stack's reply, so only a direct caller can have asked for it.
const MAX_ANSWER_BYTES: usize = 16 << 10;

/// One lookup's last few answers, oldest first.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AnswerRecord {
    /// For a person who reads the bucket.
    owner: String,
    answers: Vec<KeptAnswer>,
}

#[derive(Clone, Serialize, Deserialize)]
struct KeptAnswer {
    request: String,
    time: u64,
    /// A digest of the properties as they were sent.
    properties: String,
    /// Absent if they were secret or too large.
    attributes: Option<Value>,
}

impl Record for AnswerRecord {
    const KIND: &str = "cfnkit-answer";

    fn is_finished(&self) -> bool {
        self.answers.is_empty()
    }
}

impl Lifecycle<'_> {
    pub(crate) async fn query(&self, query: &Query) -> Answer {
        let request = self.request;
        let is_owned = match request.action {
            Action::Direct { verb, .. } => verb != Verb::Read && !request.owner.name.is_empty(),
            Action::Create | Action::Update { .. } | Action::Delete { .. } => true,
        };
        let keeps_answers = query.keeps_answers && is_owned && self.aws.state_bucket().is_some();
        if request.action.is_delete() {
            let cx = self.context(&request.key);
            // A lookup made nothing, so its Delete never fails.
            if keeps_answers && self.run_handler(&cx, self.forget_answers(&cx)).await.is_err() {
                tracing::warn!("the lookup's earlier answers stay in the state bucket");
            }
            return Ok(Success::empty(&self.query_id()));
        }
        if keeps_answers {
            return self.read(query.assumes_role, async |cx| self.answer_and_keep(cx, query).await).await;
        }
        self.read(query.assumes_role, async |cx| query.answer(cx, &request.properties).await).await
    }

    /// Runs `answer`, which changes nothing and so needs no Delete.
    pub(crate) async fn read(
        &self,
        assumes_role: bool,
        answer: impl AsyncFnOnce(&Context) -> Result<Value>,
    ) -> Answer {
        let role_choice = assumes_role.then(|| self.request.role_choice()).transpose();
        let cx = Context { role_choice: role_choice.map_err(Failure::untouched)?, ..self.query_context() };
        let attributes = self.run_handler(&cx, answer(&cx)).await.map_err(Failure::untouched)?;
        Ok(Success { id: self.query_id(), data: data::flatten(attributes), secret: cx.secret.get() })
    }

    async fn answer_and_keep(&self, cx: &Context, query: &Query) -> Result<Value> {
        let request = self.request;
        let object = self.aws.required_store().await?.record::<AnswerRecord>(&self.answers_key());
        let object = object.probably_new(matches!(request.action, Action::Create));
        let transaction =
            cx.transaction_on(&object, Locking::OnFirstSave, async |_, record: &mut AnswerRecord| {
                // The lookup was created before it kept answers. The nearest thing to the stack's answer is today's
                // answer for its old properties.
                if let Some(old) = request.old_properties.as_ref().filter(|_| record.answers.is_empty())
                    && !cx.is_rollback().await?
                {
                    let (attributes, is_secret) =
                        self.ask(cx, query, old, None).await.unwrap_or((Value::Null, true));
                    self.keep(
                        record,
                        (String::new(), 0),
                        self.properties_digest(query, old),
                        (!is_secret).then_some(&attributes),
                    );
                }
                let answered = self.earlier_or_new_answer(cx, query, record).await;
                if let Ok((attributes, is_secret)) = &answered {
                    let origin = (request.key.clone(), self.time());
                    let properties = self.properties_digest(query, &request.properties);
                    self.keep(record, origin, properties, (!is_secret).then_some(attributes));
                }
                // A failure is not the transaction's, so that the old properties' answer is stored for the rollback.
                Ok(answered)
            });
        let (attributes, is_secret) = transaction.await??;
        cx.secret.set(is_secret);
        Ok(attributes)
    }

    /// A duplicate, an Update that leaves the properties as they are, and a rollback get the earlier answer.
    async fn earlier_or_new_answer(
        &self,
        cx: &Context,
        query: &Query,
        record: &AnswerRecord,
    ) -> Result<(Value, bool)> {
        let (request, answers) = (self.request, &record.answers);
        let properties = self.properties_digest(query, &request.properties);
        let duplicate = answers.iter().position(|kept| kept.request == request.key);
        let earlier =
            match duplicate.or_else(|| answers.iter().rposition(|kept| kept.properties == properties)) {
                _ if request.action.is_direct() => None,
                Some(at) if duplicate.is_some() || at + 1 == answers.len() || cx.is_rollback().await? => {
                    Some(&answers[at])
                }
                _ => None,
            };
        match earlier.map(|earlier| earlier.attributes.clone()) {
            Some(Some(attributes)) => Ok((attributes, false)),
            // A rollback that has to read again must not build on the answer that it undoes.
            Some(None) => self.ask(cx, query, &request.properties, None).await,
            None => {
                self.ask(cx, query, &request.properties, answers.last().and_then(|it| it.attributes.clone()))
                    .await
            }
        }
    }

    /// The query's attributes, and whether they are secret.
    async fn ask(
        &self,
        cx: &Context,
        query: &Query,
        properties: &Value,
        previous: Option<Value>,
    ) -> Result<(Value, bool)> {
        let external_id = self.request.action.external_id();
        let mut reading = Context {
            leases: cx.leases.clone(),
            stacks: cx.stacks.clone(),
            role_choice: query.assumes_role.then(|| RoleChoice::of(properties, external_id)).transpose()?,
            ..self.query_context()
        };
        reading.past.answer = previous;
        Ok((query.answer(&reading, properties).await?, reading.secret.get()))
    }

    fn keep(
        &self,
        record: &mut AnswerRecord,
        (request, time): (String, u64),
        properties: String,
        attributes: Option<&Value>,
    ) {
        let attributes = attributes.filter(|it| it.to_string().len() <= MAX_ANSWER_BYTES).cloned();
        record.owner = self.request.owner.label();
        record.answers.retain(|kept| kept.request != request);
        record.answers.push(KeptAnswer { request, time, properties, attributes });
        // A request that arrives late must not pass for the one that the stack made last.
        record.answers.sort_by_key(|kept| kept.time);
        keep_last(&mut record.answers, MAX_ANSWERS);
    }

    /// A role counts only by its account, because every role in one account reads the same facts.
    fn properties_digest(&self, query: &Query, properties: &Value) -> String {
        let mut properties = properties.clone();
        if query.assumes_role
            && let Ok(role) = RoleChoice::of(&properties, None)
            && let Some(fields) = properties.as_object_mut()
        {
            fields.insert(ROLE_ARN.into(), role.account().unwrap_or(self.account).into());
        }
        fingerprint(&self.request.owner.key(), &properties)
    }

    async fn forget_answers(&self, cx: &Context) -> Result<()> {
        let forget = async |_: &_, record: &mut AnswerRecord| {
            record.answers.clear();
            Ok(())
        };
        cx.transaction_with(&self.answers_key(), Locking::OnFirstSave, forget).await
    }

    fn answers_key(&self) -> String {
        let id = (!self.request.action.is_direct()).then(|| self.query_id());
        digest(json!([self.request.owner.key(), self.request.resource_type, id]))
    }

    fn query_id(&self) -> String {
        let new_id = || Id::Query { token: &self.request.key }.to_string();
        self.request.action.id().map_or_else(new_id, str::to_owned)
    }

    fn query_context(&self) -> Context {
        let cx = self.context(&self.request.key);
        if let Action::Update { .. } = self.request.action {
            cx.rollback.set(Rollback::Possible);
        }
        cx
    }
}
