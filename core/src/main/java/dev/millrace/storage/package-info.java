/// Files wherever they are kept: [dev.millrace.storage.DataFile] for users, and
/// [dev.millrace.storage.Storage] for those who add a place to keep them.
@NullMarked
package dev.millrace.storage;

import org.jspecify.annotations.NullMarked;
