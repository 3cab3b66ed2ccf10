"""WorkBench's mail and calendar tasks, run through the whole product."""
