package dev.millrace.train.loop;

import dev.millrace.train.state.EpochProgress;
import dev.millrace.train.state.EpochResult;
import java.util.function.Consumer;
import java.util.function.Predicate;

/// The user's code that the training loop calls.
///
/// @param stopsAfter says whether to stop after an epoch
public record LoopListeners(
    Predicate<EpochResult> stopsAfter,
    Consumer<EpochProgress> onStep,
    Consumer<EpochResult> onEpoch,
    Consumer<EpochProgress> onResume,
    Consumer<EpochProgress> onCheckpoint) {}
