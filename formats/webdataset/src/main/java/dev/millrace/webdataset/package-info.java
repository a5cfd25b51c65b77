/// Reads WebDataset: samples in tar files.
@NullMarked
package dev.millrace.webdataset;

import org.jspecify.annotations.NullMarked;
