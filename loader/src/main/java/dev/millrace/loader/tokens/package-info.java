/// Batches that are planned by their tokens: packed rows, and batches with a budget.
///
/// A source is cut into *slabs* of about a megabyte, which follow from the data alone. The lengths
/// of a slab's documents are found by tokenising them, and are kept. A *window* is a few slabs
/// whose documents are shuffled and arranged into rows together. A *lane* goes through some of the
/// windows. Every rank plans rows from the lengths, and reads and tokenises only the documents of
/// its own.
@NullMarked
package dev.millrace.loader.tokens;

import org.jspecify.annotations.NullMarked;
