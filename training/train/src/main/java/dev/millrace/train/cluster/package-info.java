/// The connections between the workers of a job.
@NullMarked
package dev.millrace.train.cluster;

import org.jspecify.annotations.NullMarked;
