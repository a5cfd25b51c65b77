package dev.millrace.csv;

import java.nio.charset.Charset;
import java.util.List;

/// How one file is written.
///
/// @param firstLine the number of the first line that may hold data
/// @param firstDoubtfulLine the number of the first line above that which may be a note or a
///   damaged row, or `firstLine`
/// @param header the header as it is typed, or empty if there is none
/// @param names the names of the columns, without unnamed and empty ones at the end
/// @param marks each column's decimal mark
@SuppressWarnings("ArrayRecordComponent") // Layouts are never compared.
record Layout(
    Charset charset,
    Dialect dialect,
    long firstLine,
    long firstDoubtfulLine,
    byte[] header,
    List<String> names,
    List<Numerals.Mark> marks) {}
