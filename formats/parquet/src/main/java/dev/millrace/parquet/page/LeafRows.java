package dev.millrace.parquet.page;

import java.util.List;
import org.jspecify.annotations.Nullable;

/// Some rows of one leaf, as they are stored: its levels, and the values that are not null.
///
/// @param levels the number of levels
/// @param values one array, or the strings of each page
/// @param validity for a leaf whose definitions are 0 or 1, those as bits, unless all are 1
/// @param definitions for any other leaf, its definitions, unless all are the greatest
/// @param rowStarts for a leaf in lists, the level at which each row starts, and then `levels`
/// @param repetitions for a leaf in lists of lists, its repetitions
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record LeafRows(
    int rows,
    int levels,
    List<Object> values,
    long @Nullable [] validity,
    int @Nullable [] definitions,
    int @Nullable [] rowStarts,
    int @Nullable [] repetitions) {}
