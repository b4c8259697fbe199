//! `Custom::Note`: text in a folder, kept in memory, with a property that makes it go wrong.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cfnkit::{Context, Done, Error, Outcome, Provider, Query, Resource};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The notes that exist, and the handler calls that have been made.
#[derive(Clone, Default)]
pub struct Shelf(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    /// Folder to token and text.
    notes: BTreeMap<String, (String, String)>,
    calls: Vec<&'static str>,
    is_broken: bool,
}

impl Shelf {
    /// A provider of `Custom::Note`, of `Custom::Unstartable`, and of `Custom::Echo`, whose attributes are
    /// its properties.
    pub fn provider(&self) -> Provider {
        let shelf = self.clone();
        Provider::new()
            .resource(move |_| Ok(shelf.clone()))
            .resource(|_| Err::<Unstartable, _>(Error::new("its settings are missing.")))
            .query(Query::new("Custom::Echo", async |_, properties: Value| Ok(properties)))
    }

    /// Each note, as `folder: text`.
    pub fn notes(&self) -> Vec<String> {
        self.with(|it| it.notes.iter().map(|(folder, (_, text))| format!("{folder}: {text}")).collect())
    }

    /// Puts a note there that no stack made.
    pub fn add_foreign(&self, folder: &str, text: &str) {
        self.with(|it| it.notes.insert(folder.into(), (String::new(), text.into())));
    }

    /// The handlers that have been called since this was last asked.
    pub fn take_calls(&self) -> Vec<&'static str> {
        self.with(|it| std::mem::take(&mut it.calls))
    }

    /// While it is broken, every handler fails.
    pub fn set_broken(&self, is_broken: bool) {
        self.with(|it| it.is_broken = is_broken);
    }

    fn with<T>(&self, work: impl FnOnce(&mut Contents) -> T) -> T {
        work(&mut self.0.lock().expect("nothing panics under this lock"))
    }

    fn called(&self, handler: &'static str) -> cfnkit::Result<()> {
        self.with(|it| {
            it.calls.push(handler);
            if it.is_broken { Err(Error::new("The shelf is broken.")) } else { Ok(()) }
        })
    }

    async fn write(&self, cx: &Context, note: Note) -> Outcome<Saved> {
        let Note { place: Place { folder, .. }, text, trouble, seconds, checks } = note;
        if self.with(|it| it.notes.get(&folder).is_some_and(|(token, _)| token != cx.token())) {
            return Err(Error::refusal(format!("Folder {folder} is taken.")));
        }
        tokio::time::sleep(Duration::from_secs(seconds)).await;
        self.with(|it| it.notes.insert(folder, (cx.token().into(), text.clone())));
        match trouble {
            Some(Trouble::Fail) => return Err(Error::new(text)),
            Some(Trouble::Panic) => panic!("{text}"),
            Some(Trouble::Hang) => std::future::pending().await,
            Some(Trouble::Spin) => loop {
                std::hint::spin_loop();
            },
            Some(Trouble::Abort) => std::process::abort(),
            Some(Trouble::Secret) => cx.no_echo(),
            None => {}
        }
        let checked = cx.resumed::<u64>()?.unwrap_or(0);
        if checked < checks {
            return cx.later(Duration::from_secs(60), checked + 1);
        }
        Ok(Done(Saved { text, details: json!({"Checks": checked}) }))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Place {
    folder: String,
    /// A set serialises in another order each time.
    labels: Option<HashSet<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Note {
    #[serde(flatten)]
    place: Place,
    text: String,
    /// What goes wrong after the note is written.
    trouble: Option<Trouble>,
    /// How long the write takes.
    #[serde(default)]
    seconds: u64,
    /// How many times to ask for another minute.
    #[serde(default)]
    checks: u64,
}

#[derive(Deserialize, JsonSchema)]
enum Trouble {
    Fail,
    Panic,
    Hang,
    Spin,
    Abort,
    Secret,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Saved {
    text: String,
    details: Value,
}

impl Resource for Shelf {
    const TYPE: &str = "Custom::Note";
    const ACTIONS: &[&str] = &["shelf:PutNote"];
    type Target = Place;
    type Properties = Note;
    type Attributes = Saved;

    async fn create(&self, cx: &Context, note: Note) -> Outcome<Saved> {
        self.called("create")?;
        self.write(cx, note).await
    }

    async fn update(&self, cx: &Context, note: Note) -> Outcome<Saved> {
        self.called("update")?;
        self.write(cx, note).await
    }

    async fn delete(&self, cx: &Context, place: Place) -> Outcome<()> {
        self.called("delete")?;
        match place.folder.as_str() {
            "waits" => return cx.later(Duration::from_secs(10), ()),
            "hangs" => std::future::pending().await,
            _ => {}
        }
        self.with(|it| it.notes.retain(|folder, (token, _)| *folder != place.folder || token != cx.token()));
        Ok(Done(()))
    }
}

enum Unstartable {}

impl Resource for Unstartable {
    const TYPE: &str = "Custom::Unstartable";
    type Target = Place;
    type Properties = Place;
    type Attributes = ();

    async fn create(&self, _: &Context, _: Place) -> Outcome<()> {
        match *self {}
    }

    async fn delete(&self, _: &Context, _: Place) -> Outcome<()> {
        match *self {}
    }
}
