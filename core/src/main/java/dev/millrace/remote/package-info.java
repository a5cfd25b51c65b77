/// What all object stores share: retries, hedging, read-ahead, the disk cache and uploads.
@NullMarked
package dev.millrace.remote;

import org.jspecify.annotations.NullMarked;
