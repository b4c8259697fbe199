//! Answers a request that changes nothing. A lookup may keep its answers, so that a rollback gets the earlier one.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::record::keep_last;
use super::{Id, Lifecycle, data};
use crate::context::Rollback;
use crate::digest::{digest, fingerprint};
use crate::request::{Action, Answer, Failure, Success, Verb};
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
    const KIND: &str = "answer";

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
            return self.read(async |cx| self.answer_and_keep(cx, query).await).await;
        }
        self.read(async |cx| query.answer(cx, &request.properties).await).await
    }

    /// Runs `answer`, which changes nothing and so needs no Delete.
    pub(crate) async fn read(&self, answer: impl AsyncFnOnce(&Context) -> Result<Value>) -> Answer {
        let cx = self.query_context();
        let attributes = self.run_handler(&cx, answer(&cx)).await.map_err(Failure::untouched)?;
        Ok(Success { id: self.query_id(), data: data::flatten(attributes), secret: cx.secret.get() })
    }

    async fn answer_and_keep(&self, cx: &Context, query: &Query) -> Result<Value> {
        let request = self.request;
        let properties = fingerprint(&request.owner.key(), &request.properties);
        let object = self.aws.required_store().await?.record::<AnswerRecord>(&self.answers_key());
        let object = object.probably_new(matches!(request.action, Action::Create));
        cx.transaction_on(&object, Locking::OnFirstSave, async |_, record: &mut AnswerRecord| {
            let attributes = match self.earlier_answer(cx, record, &properties).await? {
                Some(earlier) => earlier,
                None => {
                    let mut reading = self.query_context();
                    (reading.leases, reading.secret) = (cx.leases.clone(), cx.secret.clone());
                    reading.past.answer = record.answers.last().and_then(|last| last.attributes.clone());
                    query.answer(&reading, &request.properties).await?
                }
            };
            let is_kept = !cx.secret.get() && attributes.to_string().len() <= MAX_ANSWER_BYTES;
            record.owner = request.owner.label();
            record.answers.retain(|kept| kept.request != request.key);
            record.answers.push(KeptAnswer {
                request: request.key.clone(),
                time: self.time(),
                properties: properties.clone(),
                attributes: is_kept.then(|| attributes.clone()),
            });
            // A request that arrives late must not pass for the one that the stack made last.
            record.answers.sort_by_key(|kept| kept.time);
            keep_last(&mut record.answers, MAX_ANSWERS);
            Ok(attributes)
        })
        .await
    }

    /// The answer to repeat for a duplicate, for unchanged properties, or for a rollback.
    async fn earlier_answer(
        &self,
        cx: &Context,
        record: &AnswerRecord,
        properties: &str,
    ) -> Result<Option<Value>> {
        if self.request.action.is_direct() {
            return Ok(None);
        }
        if let Some(duplicate) = record.answers.iter().find(|kept| kept.request == self.request.key) {
            return Ok(duplicate.attributes.clone());
        }
        let Some(position) = record.answers.iter().rposition(|kept| kept.properties == properties) else {
            return Ok(None);
        };
        let Some(earlier) = record.answers[position].attributes.clone() else { return Ok(None) };
        let is_unchanged = position + 1 == record.answers.len();
        Ok((is_unchanged || cx.is_rollback().await?).then_some(earlier))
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
