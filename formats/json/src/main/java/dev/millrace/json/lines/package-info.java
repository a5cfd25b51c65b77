/// Cuts JSON Lines into lines, infers their fields, and parses them.
@NullMarked
package dev.millrace.json.lines;

import org.jspecify.annotations.NullMarked;
