//! How values move through Java's own constructs.

use super::{check_files, java};

#[test]
fn a_helper_is_found_by_package_and_import_among_its_namesakes() {
    check_files(&[
        (
            "a/Times.java",
            "package a; public class Times { public static long of() { return System.currentTimeMillis(); } }",
        ),
        (
            "b/Times.java",
            "package b; public class Times { public static long of() { return 0; } }",
        ),
        (
            "b/Own.java",
            "package b; class Own { void f(Out out) { out.send(Times.of()); } }",
        ),
        (
            "b/Imported.java",
            "package b; import a.Times;
            class Imported { void f(Out out) { out.send(Times.of()); } } //~ wall-clock-stamp note",
        ),
    ]);
}

#[test]
fn one_files_imports_do_not_reach_the_rest_of_its_package() {
    check_files(&[
        (
            "A.java",
            "package p; import java.util.Date; class A { Date day; }",
        ),
        (
            "B.java",
            "package p; import schema.*; class B { void f(Out out) { out.send(new Date()); } }",
        ),
    ]);
}

#[test]
fn a_start_up_snapshot_in_a_static_field_reaches_a_nested_class() {
    java(
        "class Job {
        static final LocalDate TODAY = LocalDate.now(); //~ wall-clock-stamp warning
        static class Stamp { void apply(Out out) { out.send(TODAY); } }
    }",
    );
}

#[test]
fn an_anonymous_function_is_judged_like_a_lambda() {
    java(
        "void f(DataStream<Order> orders) {
        long cutoff = System.currentTimeMillis() - WEEK; //~ relative-date-filter
        orders.filter(new FilterFunction<Order>() {
            public boolean filter(Order order) { return order.time > cutoff; }
        });
    }",
    );
}

#[test]
fn an_anonymous_class_keeps_its_fields_and_captures_variables() {
    java(
        "void f(Stream orders) {
        long started = System.currentTimeMillis(); //~ wall-clock-stamp note
        orders.process(new Processor() {
            long run;
            void open() { run = started; }
            void process(Out out) { out.send(run); }
        });
    }",
    );
}

#[test]
fn lombok_and_record_accessors_lead_to_their_fields() {
    java("@Getter @Setter class Plan { long from; long label; }
    record Range(long from, long to) {}
    class Job {
        void plan(Plan plan) { plan.setFrom(System.currentTimeMillis() - WEEK); } //~ relative-date-filter
        Range range() { return new Range(System.currentTimeMillis() - WEEK, 0); } //~ relative-date-filter
        void run(Plan plan, List<Order> orders) {
            orders.removeIf(order -> order.time < plan.getFrom());
            orders.removeIf(order -> order.time < range().from());
        }
    }");
}

#[test]
fn an_initialiser_is_one_finding_however_many_constructors_run_it() {
    java(
        "class Stamper {
        final Instant at = Instant.now(); //~ wall-clock-stamp note
        Stamper() { this(1); }
        Stamper(int a) {}
        Stamper(int a, int b) {}
        void apply(Out out) { out.send(at); }
    }",
    );
}

#[test]
fn the_present_after_a_failed_parse_stands_in_for_event_time() {
    java(
        "void f(Raw raw, Out out) {
        Instant time;
        try {
            time = Instant.parse(raw.time);
        } catch (DateTimeParseException e) {
            time = Instant.now(); //~ arrival-as-event-time
        }
        out.send(time);
    }",
    );
}

#[test]
fn a_default_is_replaced_by_a_call_on_the_helpers_result() {
    java(
        "class Job {
        Read source() { return KafkaIO.read().withTopic(topic); }
        void run(Pipeline pipeline) {
            Read read = source();
            pipeline.apply(read.withCreateTime(SKEW)).apply(Window.into(FixedWindows.of(HOUR)));
        }
    }",
    );
}

#[test]
fn a_scheduled_task_means_what_it_does() {
    check_files(&[(
        "Job.java",
        r#"
        import java.util.concurrent.ScheduledExecutorService;
        class Job {
            void start(ScheduledExecutorService pool, Writer writer) {
                pool.scheduleAtFixedRate(() -> writer.flush(), 0, 10, SECONDS); //~ processing-time-timer warning
                pool.scheduleAtFixedRate(() -> LOG.info("alive"), 0, 10, SECONDS);
            }
        }
    "#,
    )]);
}

#[test]
fn a_calendar_that_is_moved_back_is_a_cutoff() {
    check_files(&[(
        "Job.java",
        r#"
        import java.util.Calendar;
        class Job {
            void trim(List<Row> rows) {
                Calendar day = Calendar.getInstance(); //~ relative-date-filter
                day.add(Calendar.DATE, -30);
                rows.removeIf(row -> row.placed.before(day.getTime()));
            }
        }
    "#,
    )]);
}

#[test]
fn a_file_in_a_librarys_package_does_not_hide_the_library() {
    check_files(&[
        ("Shim.java", "package java.time; class Shim {}"),
        (
            "Job.java",
            r#"
            import java.time.LocalDate;
            class Job { void f(Out out) { out.send(LocalDate.now()); } } //~ wall-clock-stamp warning
        "#,
        ),
    ]);
}

#[test]
fn a_clock_that_the_job_can_fix_is_not_the_wall_clock() {
    check_files(&[(
        "Job.java",
        r#"
        import java.time.*;
        class Job { void run(Clock clock, Out out) { out.send(clock.instant()); } }
        class Main {
            Clock clock(Options options) {
                return options.asOf == null ? Clock.systemUTC() : Clock.fixed(options.asOf, ZONE); //~ cleared entry
            }
        }
    "#,
    )]);
}

#[test]
fn the_parameters_of_a_statement_are_written_whatever_runs_it() {
    check_files(&[(
        "Job.java",
        r#"
        class Job {
            Runner runner;
            void on(Row row) {
                runner.update("INSERT INTO rows (id, at) VALUES (?, ?)", row.id, System.currentTimeMillis()); //~ wall-clock-stamp
            }
        }
    "#,
    )]);
}

#[test]
fn a_punctuator_that_only_commits_is_pacing() {
    check_files(&[(
        "Job.java",
        r#"
        import org.apache.kafka.streams.processor.PunctuationType;
        class Job {
            void init(Context context) {
                context.schedule(SPAN, PunctuationType.WALL_CLOCK_TIME, at -> context.commit()); //~ cleared pacing
                context.schedule(SPAN, PunctuationType.WALL_CLOCK_TIME, at -> context.forward(total)); //~ processing-time-timer
            }
        }
    "#,
    )]);
}

#[test]
fn the_last_step_of_a_stream_sends_it_somewhere() {
    java(
        r#"
        class Job {
            void run(Flow<Order> orders, Target target) {
                orders.map(it -> new Sale(it.id, System.currentTimeMillis())).into(target); //~ wall-clock-stamp warning
            }
        }
    "#,
    );
}

#[test]
fn a_getter_of_a_library_gives_none_of_the_projects_types() {
    java(
        r#"
        import org.acme.Context;
        class Rows {
            void update(long at) { out.write(at); }
        }
        class Job {
            void run(Context context) {
                context.getGauge().update(System.currentTimeMillis()); //~ cleared telemetry
            }
        }
    "#,
    );
}

#[test]
fn a_program_s_argument_is_a_setting_and_a_format_s_letters_are_no_words() {
    check_files(&[(
        "Job.java",
        r#"
        import java.nio.file.*;
        import java.time.LocalDate;
        public class Job {
            public static void main(String[] given) throws Exception {
                LocalDate day = given.length > 1 ? LocalDate.parse(given[1]) : LocalDate.now(); //~ cleared entry
                for (String line : Files.readAllLines(Path.of("orders.csv"))) {
                    System.out.printf("%s,%s,%-10s%n", line, day, LocalDate.now()); //~ wall-clock-stamp
                    System.out.printf("read %s on %s%n", line, LocalDate.now()); //~ cleared telemetry
                }
            }
        }
        "#,
    )]);
}

#[test]
fn a_day_may_be_set_in_a_loop_switched_on_or_put_into_a_list_in_place() {
    check_files(&[(
        "Job.java",
        r#"
        import java.nio.file.*;
        import java.time.LocalDate;
        import java.util.List;
        public class Job {
            public static void main(String[] given) throws Exception {
                LocalDate day = LocalDate.now(); //~ cleared entry
                for (int at = 0; at < given.length; at++) {
                    if (given[at].equals("--day")) day = LocalDate.parse(given[++at]);
                }
                List<String> lines = Files.readAllLines(Path.of(day + ".csv"));
                lines.replaceAll(line -> line + "," + LocalDate.now()); //~ wall-clock-stamp
                String kind = switch (LocalDate.now().getDayOfWeek()) { //~ relative-date-filter
                    case MONDAY -> "weekly";
                    default -> "daily";
                };
                Files.write(Path.of("out.csv"), lines.stream().filter(it -> it.startsWith(kind)).toList());
            }
        }
        "#,
    )]);
}
