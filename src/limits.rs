//! Every limit on the size of the input and the depth of the analysis. All count steps, not time.

/// The largest source file that is analysed.
pub const FILE_BYTES: u64 = 32 << 20;

/// For how many of the findings in an editor's selection code actions are worked out.
pub const FINDINGS_WITH_ACTIONS: usize = 10;

/// In a project with more clock reads than this, the editor gets a draft for the edited files first.
pub const READS_WITHOUT_DRAFT: usize = 50;

/// How many lines are tried as the place of a suppression.
pub const SUPPRESSION_PLACES: usize = 8;

/// The stack of each thread that parses or analyses.
pub const STACK_BYTES: usize = 64 << 20;

/// How deep a Java or Scala syntax tree is read.
pub const JVM_NESTING: usize = 2000;

/// How deep Java's own parser descends before it leaves a file to tree-sitter.
pub const JAVA_DESCENT: usize = 200;

/// CPython itself refuses 200 open brackets and 100 indents, so only long chains come near this.
pub const PYTHON_NESTING: usize = 2000;

/// How many variables, fields and calls a model's condition looks across.
pub const CONDITION_HOPS: u8 = 3;

/// How many aliases of a type are looked through.
pub const ALIAS_DEPTH: usize = 8;

/// How many expressions are consulted to find one expression's type.
pub const INFERENCE_DEPTH: usize = 40;

/// Where a type is unknown, a call is linked to at most this many methods of its name.
pub const NAMESAKES: usize = 3;

/// A name that more functions than this have says nothing about which of them a call means.
pub const COMMON_NAME: usize = 64;

/// A call through a trait is linked to at most this many implementations.
pub const IMPLEMENTATIONS: usize = 12;

/// How many nodes a value is followed through from one place where the present enters.
pub const STEPS_PER_ENTRY: usize = 2000;

/// After this many of those nodes, the editor's draft follows a value only to where a better end may lie.
pub const STEPS_TO_ALL_ENDS: usize = 200;

/// How many ways on from those nodes are tried. One return may lead to hundreds of callers.
pub const MOVES_PER_ENTRY: usize = 4000;

/// How many calls, returns and fields a value is followed across.
pub const HOPS: u8 = 12;

/// How many helpers around a read still count as the clock, to be judged at each call.
pub const WRAPPERS: u8 = 3;

/// How many calls, returns and fields a record or a decision that holds a clock value is followed across.
pub const CARRIER_HOPS: u8 = 6;

/// Past this many, a value that seems to arrive may well be another one.
pub const CERTAIN_HOPS: u8 = 4;

/// A record that an uncalled function returns is a job's output if it was made at most this far away.
pub const RETURNED_HOPS: u8 = 2;

/// How many ends that may do harm are weighed for one place where the present enters.
pub const ENDS_PER_ENTRY: usize = 64;

/// How many records and tuples around a value are told apart.
pub const ACCESS_PATH: usize = 3;

/// How many nested calls return a value only to the caller that passed it in.
pub const CALL_STACK: usize = 4;

/// How many nodes are searched to tell whether a value is a reading, or what it is a default for.
pub const READING_STEPS: usize = 100;

/// How many nodes are searched for the input that a value carries.
pub const INPUT_STEPS: usize = 250;

/// How many variables of a function are asked whether it handles input.
pub const VARIABLES_SEARCHED: usize = 30;

/// How many of the statements that write a table are asked what they write.
pub const WRITERS: usize = 12;

/// How many nodes around a clock use give words to its score.
pub const SCORED_NODES: usize = 40;

/// A longer text gives no words to a score.
pub const SCORED_TEXT: usize = 200;

/// How many nodes of an expression are read for their names.
pub const SMALL_EXPRESSION: usize = 12;

/// How many nodes of an expression are read for their strings.
pub const STRING_PARTS: usize = 60;

/// How many nodes up or down count as part of the same expression or statement.
pub const NEAR_ANCESTORS: usize = 5;

/// How many calls deep the actions that a condition guards are looked for.
pub const ACTION_DEPTH: u8 = 3;

/// How many nodes are searched for where a stream, a key or a record comes from.
pub const LINEAGE: usize = 400;

/// How many nodes `fix` follows a reading through, in records too, before it refuses to freeze it.
pub const FROZEN_VALUE_STEPS: usize = 20_000;

/// How many nodes of a loop's header `fix` reads to tell whether its items ever end.
pub const LOOP_HEADER: usize = 30;

/// How many functions are searched for the chain of callers that a finding's help shows.
pub const CALLERS: usize = 200;

/// The longest such chain.
pub const CALLER_CHAIN: usize = 8;

/// How many functions, globals and classes are searched for the jobs that reach one place.
pub const JOB_SITES: usize = 5000;

/// How many functions are searched for what a program or a handler reads or publishes.
pub const JOB_FUNCTIONS: usize = 500;

/// More unlinked calls of a method's name than this say nothing about who runs the method.
pub const POSSIBLE_CALLERS: usize = 12;

/// A program with this many endpoints serves more than its health and metrics.
pub const API_HANDLERS: usize = 10;

/// So does one with this many endpoints that read records.
pub const API_READERS: usize = 3;

/// How many leading segments of an import can be its library's name, as in `org.apache.kafka`.
pub const LIBRARY_SEGMENTS: usize = 3;

/// How deep brackets, generics and prefix operators may nest in a source file.
pub const NESTING: usize = 1000;

/// The most tokens in one chain of operators or methods, each of which adds a level to the tree.
pub const EXPRESSION_TOKENS: usize = 20_000;

/// A larger Rust file is parsed in pieces of about this size.
pub const RUST_PIECE_BYTES: usize = 256 << 10;

/// The most tokens in one such piece, which is at least one whole item.
pub const RUST_TOKENS: usize = 1_000_000;

/// After this many items with unbalanced brackets or quotes, the rest of a file is given up.
pub const BROKEN_ITEMS: usize = 100;

/// How deep the brackets and blocks of SQL and Jinja are followed.
pub const SQL_NESTING: usize = 100;

/// How many columns of tables and queries a column is followed into.
pub const COLUMN_LINEAGE: usize = 5000;

/// The length in bytes of the longest statement whose text is searched for a word.
pub const SEARCHED_STATEMENT: usize = 32 * 1024;

/// How many operators in a row make one SQL or Jinja expression. The rest start another.
pub const SQL_CHAIN: usize = 32;

/// How many alike findings in one function are looked for in a baseline under another lint or place.
pub const COPIES: usize = 16;

/// A larger file in a format of configuration is taken for data, and is not opened.
pub const CONFIGURATION_BYTES: u64 = 1 << 20;

/// How many keys of one configuration are read. YAML's aliases can multiply them without end.
pub const KEYS: usize = 100_000;

/// The longest path of keys, which also bounds how deep a configuration is followed.
pub const KEY_PATH_BYTES: usize = 2000;

/// How deep the blocks and conditions of HOCON and Logstash are followed.
pub const KEY_NESTING: usize = 100;

/// The longest tag of a template that is hidden from a parser.
pub const TAG_BYTES: usize = 1000;

/// How deep the references in a Makefile are followed.
pub const MAKE_NESTING: usize = 20;

/// How many members of an object in JavaScript are passed over because they are no JSON.
pub const COMPUTED_MEMBERS: usize = 64;

/// How deep the shell's commands and expansions are followed.
pub const SHELL_NESTING: usize = 500;

/// How many calls below an engine's callback, a consumer or a task code is taken to handle records.
pub const CALLS_BELOW_A_STREAM: u8 = 6;

/// Likewise, below a read of a file or a table.
pub const CALLS_BELOW_A_READ: u8 = 1;

/// A project with at most this many files has no part that is far from its records.
pub const SMALL_PROJECT: usize = 10;

/// How many expressions and variables are looked at to work out one length of time.
pub const LENGTH_STEPS: usize = 200;

/// A longer text is not read as a length of time or as a name.
pub const LENGTH_BYTES: usize = 400;

/// How many files of configuration are searched for the key that holds a length.
pub const LENGTH_FILES: usize = 8;

/// How many of a Scala file's wildcard imports a relative import is looked for in.
pub const WILDCARD_IMPORTS: usize = 16;

/// A `GROUP BY` with more keys than this is taken to pass its plain columns on.
pub const GROUP_KEYS: usize = 5;

/// A file that reads nothing and draws more values than this at random makes its rows up.
pub const DRAWS_OF_A_GENERATOR: usize = 4;

/// How many of a block's first statements are searched for a return that leaves the rest out.
pub const EARLY_RETURNS: usize = 100;

/// How many words before a name are searched for the head of its procedure.
pub const ROUTINE_WORDS: usize = 500;

/// How many uses of a variable are searched for one that fills or removes what it holds.
pub const USES_SEARCHED: usize = 20;
