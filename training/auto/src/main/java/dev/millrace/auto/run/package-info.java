/// A whole run of automatic training, the folder that it writes, and predicting from that folder.
@NullMarked
package dev.millrace.auto.run;

import org.jspecify.annotations.NullMarked;
