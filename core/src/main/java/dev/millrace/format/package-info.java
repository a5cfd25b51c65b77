/// The plug-in interface of file formats, and finding the format of some files.
///
/// The command line and automatic training read all data through [dev.millrace.format.DataReader].
/// The package is not exported yet, so it may still change.
@NullMarked
package dev.millrace.format;

import org.jspecify.annotations.NullMarked;
