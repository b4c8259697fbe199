//! The trait that every service implements, and how a request finds its service.

use std::any::{Any, type_name};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::MutexGuard;
use std::time::SystemTime;

use super::State;
use crate::wire::{HttpRequest, HttpResponse, call_name, signed_service};
use crate::{Answer, Call, Contents, Operation, Sandbox, ServiceError};

/// One AWS service in a [`Sandbox`], which applies faults, rate limits and latency to its calls, and logs them.
///
/// These methods run while the sandbox is locked, so they must not call the `Sandbox`.
pub trait Service: Any + Send {
    /// The name that clients sign the service's requests with, such as `ssm`. An unsigned request is for `s3`.
    fn signing_name(&self) -> &'static str;

    /// Says which call a request makes, or `None` if the service does not serve that call.
    fn identify(&self, request: &HttpRequest) -> Option<Call>;

    /// Performs a call that [`identify`](Self::identify) recognised.
    fn answer(&mut self, call: &Call, request: &HttpRequest, cx: &CallContext) -> Answer;

    /// Writes an error, the service's own or an injected one. The default suits the JSON and query protocols.
    fn format_error(&self, error: ServiceError, _call: &Call, request: &HttpRequest) -> HttpResponse {
        error.into_json_or_query(request)
    }

    /// Lists what a provider can create, change or delete in the service. Rehearsals and watchers compare these lists.
    fn contents(&mut self, _now: SystemTime) -> Contents {
        Contents::default()
    }
}

/// The circumstances of one call.
pub struct CallContext<'a> {
    /// The sandbox's time of day.
    pub now: SystemTime,
    /// Whether a [fault](crate::Fault::stale_read) asks this read to miss the latest write.
    pub stale: bool,
    /// The sandbox's URL.
    pub origin: &'a str,
    other_services: [&'a [Box<dyn Service>]; 2],
}

impl CallContext<'_> {
    /// Another service of the sandbox. Panics if there is none of this type.
    pub fn service<S: Service>(&self) -> &S {
        find(self.other_services.into_iter().flatten())
    }
}

impl Sandbox {
    /// Adds a service. It sees a request before any earlier service that has the same signing name.
    pub fn add_service(&self, service: impl Service) {
        self.state().services.push(Box::new(service));
    }

    /// Sets up or inspects an added service, and panics if there is none. `work` must not call the sandbox.
    pub fn with_service<S: Service, T>(&self, work: impl FnOnce(&mut S) -> T) -> T {
        work(&mut self.service::<S>())
    }

    pub(super) fn service<S: Service>(&self) -> ServiceGuard<'_, S> {
        ServiceGuard(self.state(), PhantomData)
    }
}

impl State {
    /// The call that `request` makes, and the index of the service that serves it.
    pub(super) fn identify(&self, request: &HttpRequest) -> (Call, Option<usize>) {
        let found =
            self.candidates(request).rev().find_map(|i| Some((self.services[i].identify(request)?, Some(i))));
        found.unwrap_or_else(|| (Call::new(Operation::Unsupported, call_name(request)), None))
    }

    pub(super) fn answer(
        &mut self,
        index: usize,
        call: &Call,
        request: &HttpRequest,
        stale: bool,
        now: SystemTime,
    ) -> Answer {
        let (before, rest) = self.services.split_at_mut(index);
        let (service, after) = rest.split_at_mut(1);
        let cx = CallContext { now, stale, origin: self.endpoint.origin(), other_services: [before, after] };
        service[0].answer(call, request, &cx)
    }

    /// An unsupported call has no `index`, and gets its error in the format of the service that it was signed for.
    pub(super) fn format_error(
        &self,
        index: Option<usize>,
        error: ServiceError,
        call: &Call,
        request: &HttpRequest,
    ) -> HttpResponse {
        match index.or_else(|| self.candidates(request).next()) {
            Some(index) => self.services[index].format_error(error, call, request),
            None => error.into_json_or_query(request),
        }
    }

    fn candidates(&self, request: &HttpRequest) -> impl DoubleEndedIterator<Item = usize> {
        let name = signed_service(request).unwrap_or("s3");
        (0..self.services.len()).filter(move |&index| self.services[index].signing_name() == name)
    }
}

/// The locked sandbox, narrowed to one service.
pub(super) struct ServiceGuard<'a, S>(MutexGuard<'a, State>, PhantomData<S>);

impl<S: Service> Deref for ServiceGuard<'_, S> {
    type Target = S;

    fn deref(&self) -> &S {
        find(self.0.services.iter())
    }
}

impl<S: Service> DerefMut for ServiceGuard<'_, S> {
    fn deref_mut(&mut self) -> &mut S {
        let found =
            self.0.services.iter_mut().rev().find_map(|it| (&mut **it as &mut dyn Any).downcast_mut());
        found.unwrap_or_else(|| missing::<S>())
    }
}

fn find<'a, S: Service>(services: impl DoubleEndedIterator<Item = &'a Box<dyn Service>>) -> &'a S {
    services.rev().find_map(|it| (&**it as &dyn Any).downcast_ref()).unwrap_or_else(|| missing::<S>())
}

fn missing<S>() -> ! {
    panic!("the sandbox has no service {}: call `add_service` first", type_name::<S>())
}
