/// What the formats with named, typed columns share.
@NullMarked
package dev.millrace.format.table;

import org.jspecify.annotations.NullMarked;
