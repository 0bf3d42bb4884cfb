//! What only the whole process shows: allocations, threads, caps and forks. This program has no
//! test harness, whose own threads would disturb the counts. Arguments select tests by a part of their name.

mod allocator;
#[path = "../common/mod.rs"]
mod common;
#[cfg(target_os = "linux")]
mod forks;
mod limits;
mod memory;
#[cfg(target_os = "linux")]
mod threads;

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    macro_rules! run {
        ($($test:path),+) => {$(
            if wanted.is_empty() || wanted.iter().any(|part| stringify!($test).contains(part)) {
                $test();
                println!("test {} ... ok", stringify!($test));
            }
        )+};
    }
    run!(
        memory::no_call_after_the_first_allocates_on_any_thread,
        memory::no_product_allocates_on_any_thread,
        memory::no_real_transform_filter_or_stream_allocates,
        memory::working_memory_is_what_the_plan_says_and_within_its_limits,
        memory::overlapping_rows_cross_the_dma_bus_without_a_copy,
        limits::each_large_allocation_may_fail
    );
    #[cfg(target_os = "linux")]
    run!(
        threads::they_start_with_a_runtime_sleep_when_idle_and_end_with_its_last_handle,
        threads::runtimes_and_data_may_be_freed_straight_after_the_call,
        threads::the_default_size_fits_the_mask_and_the_quota,
        forks::a_child_runs_each_kernel_or_errs_and_drops,
        forks::a_child_has_runtimes_of_its_own,
        forks::what_is_past_a_limit_is_refused_under_caps_on_memory_and_time
    );
}
