package dev.millrace.format;

import java.util.LongSummaryStatistics;
import java.util.SortedMap;

/// What `inspect` shows of a folder of images, without reading them all.
///
/// @param shape the shapes of a sample of the images, as text
/// @param note says how `shape` was found
/// @param classCounts the number of images in each class
public record FolderOverview(
    String shape,
    String note,
    LongSummaryStatistics fileBytes,
    SortedMap<String, Long> classCounts) {}
