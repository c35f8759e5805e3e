//! The list of entries that RIB looks up, and the C functions behind each.

use std::ffi::c_void;
use std::os::raw::c_char;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::abi::{self, c_text};
use crate::{Error, Meter, Needs, Parameter, Setup, Workload};

static LATEST: AtomicPtr<abi::Entry> = AtomicPtr::new(null_mut());

#[no_mangle]
extern "C" fn rib_entries() -> *const abi::Entry {
    LATEST.load(Ordering::Relaxed)
}

/// The loader calls it, for one workload after the other. What it allocates lasts as long as the process.
pub fn register<W: Workload>() {
    let end = abi::Parameter {
        name: null(),
        help: null(),
        kind: abi::Type::Size,
        count: 0,
        number: 0.0,
        text: null(),
    };
    let workload = abi::Workload {
        name: lasting(W::NAME),
        help: lasting(W::HELP),
        parameters: table(W::PARAMETERS.iter().map(row_of), end),
        create: create::<W>,
        run: run::<W>,
        destroy: destroy::<W>,
        needs: needs::<W>,
        phases: table(W::PHASES.iter().copied().map(lasting), null()),
        figures: table(W::FIGURES.iter().copied().map(lasting), null()),
        iterates: W::ITERATES.into(),
    };
    let entry = abi::Entry {
        version: abi::VERSION,
        workload: Box::into_raw(Box::new(workload)),
        earlier: LATEST.load(Ordering::Relaxed),
    };
    LATEST.store(Box::into_raw(Box::new(entry)), Ordering::Relaxed);
}

fn lasting(text: &str) -> *const c_char {
    c_text(text).into_raw()
}

fn table<Row>(rows: impl Iterator<Item = Row>, end: Row) -> *const Row {
    rows.chain([end]).collect::<Vec<_>>().leak().as_ptr()
}

fn row_of(parameter: &Parameter) -> abi::Parameter {
    let &Parameter { name, help, kind, count, number, text } = parameter;
    abi::Parameter { name: lasting(name), help: lasting(help), kind, count, number, text: lasting(text) }
}

/// A panic must not unwind into RIB. It becomes its message.
#[inline(always)]
fn guard<Answer>(work: impl FnOnce() -> Answer) -> Result<Answer, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or_else(|| payload.downcast_ref::<&str>().copied());
        format!("panicked: {}", message.unwrap_or("with no message"))
    })
}

fn with_setup<Answer>(
    setup: *mut abi::Setup,
    work: impl FnOnce(&Setup) -> Result<Answer, Error>,
) -> Option<Answer> {
    let setup = Setup(setup);
    let outcome = guard(|| work(&setup)).unwrap_or_else(|message| Err(Error::Fail(message)));
    outcome.map_err(|error| setup.end_with(&error)).ok()
}

unsafe extern "C" fn needs<W: Workload>(setup: *mut abi::Setup, needs: *mut Needs) {
    with_setup(setup, |setup| W::needs(setup, &mut *needs));
}

unsafe extern "C" fn create<W: Workload>(setup: *mut abi::Setup) -> *mut c_void {
    with_setup(setup, W::new).map_or(null_mut(), |workload| Box::into_raw(Box::new(workload)).cast())
}

unsafe extern "C" fn run<W: Workload>(state: *mut c_void, meter: *mut abi::Meter) {
    if let Err(message) = guard(|| (*state.cast::<W>()).run(&mut Meter(meter))) {
        Meter(meter).fail(&message);
    }
}

unsafe extern "C" fn destroy<W: Workload>(state: *mut c_void) {
    // There is no meter to tell any more, so the point fails by the signal.
    if guard(|| drop(Box::from_raw(state.cast::<W>()))).is_err() {
        std::process::abort();
    }
}
