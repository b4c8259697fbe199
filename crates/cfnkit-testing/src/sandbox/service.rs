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

    /// The call that `request` makes, and the index of its service. An unsupported call goes to the first
    /// service that it was signed for, if there is one, so that its error has that service's format.
    pub(super) fn identify(&self, request: &HttpRequest) -> (Call, Option<usize>) {
        let (services, name) = (&self.state().services, signed_service(request).unwrap_or("s3"));
        let mut signed_for = services.iter().enumerate().filter(|(_, it)| it.signing_name() == name);
        match signed_for.clone().rev().find_map(|(index, it)| Some((it.identify(request)?, index))) {
            Some((call, index)) => (call, Some(index)),
            None => (Call::new(Operation::Unsupported, call_name(request)), signed_for.next().map(|it| it.0)),
        }
    }

    pub(super) fn answer(&self, index: usize, call: &Call, request: &HttpRequest, stale: bool) -> Answer {
        let State { services, endpoint, .. } = &mut *self.state();
        let (before, rest) = services.split_at_mut(index);
        let (service, after) = rest.split_at_mut(1);
        let (now, origin) = (self.now(), endpoint.origin());
        service[0].answer(call, request, &CallContext { now, stale, origin, other_services: [before, after] })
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
