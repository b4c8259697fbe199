//! Random stack histories under random faults, in memory on a paused clock. A seed decides each.
//!
//! `make soak` plays 100,000 in place of the usual thousand, and `CFNKIT_SEEDS=7..8` with
//! `--nocapture` tells one history's story.

mod account;
mod lambda;
mod stack;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Mutex;
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::join_all;
use tokio::runtime::Builder;
use tokio::task::LocalSet;

use self::account::Account;
use self::lambda::Lambda;
use self::stack::{Kind, Stack};

#[test]
fn every_request_is_answered_and_exactly_what_the_stacks_own_is_left() {
    let seeds = std::env::var("CFNKIT_SEEDS").unwrap_or_else(|_| "0..1000".into());
    let (first, end) = seeds.split_once("..").expect("CFNKIT_SEEDS is a range, such as 0..1000");
    let seeds: Range<u64> = first.parse().unwrap()..end.parse().unwrap();
    assert_eq!(failures(seeds), [0; 0]);
}

#[test]
fn histories_that_once_went_wrong_do_so_no_more() {
    // A frozen request took the bucket's lock after its rollback had found nothing to change.
    assert_eq!(failures([72300, 81072, 83637, 85707, 97540].into_iter()), [0; 0]);
}

fn failures(seeds: impl Iterator<Item = u64> + Send) -> Vec<u64> {
    let (seeds, failures) = (Mutex::new(seeds), Mutex::new(Vec::new()));
    let next = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                for seed in std::iter::from_fn(next) {
                    if std::panic::catch_unwind(|| play(seed)).is_err() {
                        println!("that was seed {seed}");
                        failures.lock().unwrap().push(seed);
                    }
                }
            });
        }
    });
    failures.into_inner().unwrap()
}

fn play(seed: u64) {
    // The jitter of every retry comes from here.
    fastrand::seed(seed);
    let runtime = Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    LocalSet::new().block_on(&runtime, async {
        let mut random = Rng::with_seed(seed);
        let account = Account::new(&mut random);
        let lambda = Rc::new(Lambda::start(&account, random.fork()));
        let kinds = match random.u8(0..4) {
            0 => vec![Kind::Deployment; 2],
            _ => vec![Kind::Notification; random.usize(2..=3)],
        };
        let stacks = kinds.into_iter().enumerate();
        let mut stacks: Vec<_> =
            stacks.map(|(n, kind)| Stack::new(n, kind, &account, &lambda, random.fork())).collect();

        join_all(stacks.iter_mut().map(Stack::live)).await;
        // Half the time, stragglers are still on their way while the stacks are deleted.
        if random.bool() {
            lambda.until_idle().await;
            account.check(&stacks.iter().filter_map(Stack::owned).collect::<Vec<_>>());
        }
        join_all(stacks.iter_mut().map(Stack::delete)).await;
        lambda.until_idle().await;
        account.check(&[]);
    });
}

fn up_to(random: &mut Rng, seconds: u64) -> Duration {
    // Mostly short, so that things collide.
    Duration::from_secs(seconds).mul_f64(random.f64().powi(4))
}
