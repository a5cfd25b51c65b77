/// What the command line does to its own JVM and process: it starts without noise, and gives memory
/// back. The libraries never do such things, since they run inside other people's programs.
@NullMarked
package dev.millrace.cli.process;

import org.jspecify.annotations.NullMarked;
