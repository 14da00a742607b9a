#include "base/threads.h"

#include "base/limits.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct task_queue {
    dpi_task run;
    void *shared;
    uint64_t tasks;
    atomic_size_t next_task;
    atomic_size_t next_worker;
} task_queue;

static void *drain(void *argument) {
    task_queue *queue = argument;
    uint64_t worker = queue->next_worker++;
    for (uint64_t task = queue->next_task++; task < queue->tasks; task = queue->next_task++) {
        queue->run(queue->shared, task, worker);
    }
    return NULL;
}

void dpi_run_tasks(uint64_t threads, uint64_t tasks, dpi_task run, void *shared) {
    task_queue queue = {.run = run, .shared = shared, .tasks = tasks};
    pthread_t helpers[DPI_MAX_THREADS];
    uint64_t started = 0;
    while (started + 1 < threads && started + 1 < tasks &&
           pthread_create(&helpers[started], NULL, drain, &queue) == 0) {
        started++;
    }
    drain(&queue);
    for (uint64_t i = 0; i < started; i++) {
        pthread_join(helpers[i], NULL);
    }
}
