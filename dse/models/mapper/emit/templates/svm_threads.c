/* The reference runtime: a POSIX thread for each processor and each DMA engine.
 * Nothing but the declared dependences orders different tasks. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "svm.h"

enum { PERIODS_IN_FLIGHT = 3, GLOBAL = -1, STACK_BYTES = 64 << 20 };

typedef struct { int task, distance; } Link;
typedef struct { Link *items; int count; } Links;

typedef struct {
    SvmView view;
    long bytes;
    int is_state;
    const void *initial;
    void **copies; /* the machine's own, one for each frame in flight, made on first use */
} Array;

typedef struct {
    SvmView view;
    long address;
    int processor, array, preloaded;
} Block;

typedef struct Task {
    SvmKernel *kernel; /* null for a move */
    SvmBox box;
    int unit, lag, source, target, operands, *blocks;
    Links waits, wakes;
    long period; /* the next in which it is to run */
    int met, started; /* in that period: how many of its waits are over, and whether all are */
    struct Task *next;
} Task;

/* A processor, or its DMA engines, with the tasks that are ready for it. */
typedef struct {
    Svm *svm;
    Task *first, *last;
    pthread_cond_t wake;
    int threads;
} Unit;

struct Svm {
    int processors, dma_engines, array_count, block_count, task_count, most_lag;
    Array *arrays;
    Block *blocks;
    Task *tasks;
    Unit *units;
    long *memory_bytes;
    /* While it runs; the lock guards these, the queues and the tasks' progress. */
    pthread_mutex_t lock;
    long frames, periods, periods_done;
    int tasks_done[PERIODS_IN_FLIGHT];
    SvmHome *home;
    const void *context;
};

static void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "svm: %s\n", what);
    exit(3);
}

static void *zeros(long count, long size) {
    void *memory = calloc(count + 1, size);
    require(memory != NULL, "out of memory");
    return memory;
}

static long length(SvmRange range) { return range.last - range.first + 1; }

/* Sets the strides for a box in row-major order, and returns its bytes. */
static long lay_out(SvmView *view, const SvmBox *box, int folded) {
    long count = 1;
    view->box = *box, view->origin = 0;
    for (int d = view->rank - 1; d >= 0; d--) {
        view->stride[d] = d < folded ? 0 : count;
        view->origin -= view->stride[d] * box->side[d].first;
        if (d >= folded) count *= length(box->side[d]);
    }
    return count * view->element_size;
}

static void copy_from(int d, const SvmBox *box, const SvmView *from, long source,
                      const SvmView *to, long target) {
    long size = from->element_size, first = box->side[d].first, count = length(box->side[d]);
    source += first * from->stride[d], target += first * to->stride[d];
    if (d + 1 < from->rank)
        for (long k = 0; k < count; k++)
            copy_from(d + 1, box, from, source + k * from->stride[d], to, target + k * to->stride[d]);
    else
        memcpy((char *)to->data + target * size, (char *)from->data + source * size, count * size);
}

void *svm_pack(const SvmView *view, const SvmBox *box) {
    SvmView dense = *view;
    dense.data = zeros(lay_out(&dense, box, 0), 1);
    copy_from(0, box, view, view->origin, &dense, dense.origin);
    return dense.data;
}

void svm_unpack(void *packed, const SvmView *view, const SvmBox *box, int changed) {
    SvmView dense = *view;
    dense.data = packed;
    lay_out(&dense, box, 0);
    if (changed) copy_from(0, box, &dense, dense.origin, view, view->origin);
    free(packed);
}

void svm_share(const SvmView *from, const SvmView *to, const SvmBox *box) {
    SvmBox both = *box;
    for (int d = 0; d < to->rank; d++) {
        if (both.side[d].first < to->box.side[d].first) both.side[d].first = to->box.side[d].first;
        if (both.side[d].last > to->box.side[d].last) both.side[d].last = to->box.side[d].last;
        if (length(both.side[d]) <= 0) return;
    }
    if (to->data) svm_unpack(svm_pack(from, &both), to, &both, 1);
}

Svm *svm_open(int processors, int dma_engines, int arrays, int blocks, int tasks) {
    Svm *svm = zeros(1, sizeof *svm);
    *svm = (Svm){.processors = processors, .dma_engines = dma_engines, .array_count = arrays,
                 .block_count = blocks, .task_count = tasks};
    svm->arrays = zeros(arrays, sizeof(Array));
    svm->blocks = zeros(blocks, sizeof(Block));
    svm->tasks = zeros(tasks, sizeof(Task));
    svm->units = zeros(2 * processors, sizeof(Unit));
    svm->memory_bytes = zeros(processors, sizeof(long));
    return svm;
}

void svm_array(Svm *svm, int array, int element_size, int rank, const long *shape, int is_state,
               const void *initial) {
    Array *own = &svm->arrays[array];
    SvmBox whole = {0};
    for (int d = 0; d < rank; d++) whole.side[d].last = shape[d] - 1;
    *own = (Array){.view = {.rank = rank, .element_size = element_size}, .is_state = is_state,
                   .initial = initial};
    own->bytes = lay_out(&own->view, &whole, 0);
}

void svm_block(Svm *svm, int block, int processor, long address, int array, const SvmBox *box,
               int folded) {
    Block *own = &svm->blocks[block];
    *own = (Block){svm->arrays[array].view, address, processor, array, 0};
    long end = address + lay_out(&own->view, box, folded);
    if (end > svm->memory_bytes[processor]) svm->memory_bytes[processor] = end;
}

void svm_preload(Svm *svm, int block) { svm->blocks[block].preloaded = 1; }

static Task *place(Svm *svm, int task, int processor, int is_move, int lag, const SvmBox *box) {
    Task *own = &svm->tasks[task];
    own->unit = 2 * processor + is_move, own->lag = lag, own->box = *box;
    svm->units[own->unit].threads = is_move ? svm->dma_engines : 1;
    if (lag > svm->most_lag) svm->most_lag = lag;
    return own;
}

void svm_kernel(Svm *svm, int task, int processor, int lag, SvmKernel *kernel, const SvmBox *tile,
                int operands, const int *blocks) {
    Task *own = place(svm, task, processor, 0, lag, tile);
    own->kernel = kernel, own->operands = operands;
    own->blocks = memcpy(zeros(operands, sizeof(int)), blocks, operands * sizeof(int));
}

void svm_copy(Svm *svm, int task, int processor, int lag, int source, int target,
              const SvmBox *box) {
    Task *own = place(svm, task, processor, 1, lag, box);
    own->source = source, own->target = target;
}

void svm_load(Svm *svm, int task, int processor, int lag, int target, const SvmBox *box) {
    svm_copy(svm, task, processor, lag, GLOBAL, target, box);
}

void svm_store(Svm *svm, int task, int processor, int lag, int source, const SvmBox *box) {
    svm_copy(svm, task, processor, lag, source, GLOBAL, box);
}

static void append(Links *links, Link link) {
    if ((links->count & (links->count - 1)) == 0) { /* the room doubles at each power of two */
        links->items = realloc(links->items, (2 * links->count + 1) * sizeof link);
        require(links->items != NULL, "out of memory");
    }
    links->items[links->count++] = link;
}

void svm_after(Svm *svm, int task, int before, int distance) {
    append(&svm->tasks[task].waits, (Link){before, distance});
    append(&svm->tasks[before].wakes, (Link){task, distance});
}

static int frames_in_flight(const Svm *svm) { return PERIODS_IN_FLIGHT + svm->most_lag; }

static SvmView in_global_memory(Svm *svm, int array, long frame) {
    Array *own = &svm->arrays[array];
    SvmView view = own->view;
    if (own->is_state) frame = 0;
    view.data = svm->home(svm->context, frame, array);
    if (view.data) return view;
    pthread_mutex_lock(&svm->lock);
    if (!own->copies) own->copies = zeros(frames_in_flight(svm), sizeof(void *));
    void **copy = &own->copies[frame % frames_in_flight(svm)];
    if (!*copy) {
        *copy = zeros(own->bytes, 1);
        if (own->initial) memcpy(*copy, own->initial, own->bytes);
    }
    view.data = *copy;
    pthread_mutex_unlock(&svm->lock);
    return view;
}

static void perform(Svm *svm, const Task *task, long frame) {
    if (task->kernel) {
        SvmView views[task->operands + 1];
        for (int at = 0; at < task->operands; at++)
            views[at] = task->blocks[at] == SVM_NONE ? (SvmView){0} : svm->blocks[task->blocks[at]].view;
        task->kernel(&task->box, views);
        return;
    }
    int ends[] = {task->source, task->target};
    int array = svm->blocks[task->source == GLOBAL ? task->target : task->source].array;
    SvmView views[2];
    for (int at = 0; at < 2; at++)
        views[at] = ends[at] == GLOBAL ? in_global_memory(svm, array, frame) : svm->blocks[ends[at]].view;
    svm_unpack(svm_pack(&views[0], &task->box), &views[1], &task->box, 1);
}

/* Queues a task if nothing holds it back. */
static void consider(Svm *svm, Task *task) {
    long period = task->period;
    if (task->started || period >= svm->periods || period >= svm->periods_done + PERIODS_IN_FLIGHT)
        return;
    for (; task->met < task->waits.count; task->met++) {
        Link wait = task->waits.items[task->met];
        if (svm->tasks[wait.task].period <= period - wait.distance) return;
    }
    Unit *unit = &svm->units[task->unit];
    task->started = 1, task->next = NULL;
    *(unit->first ? &unit->last->next : &unit->first) = task;
    unit->last = task;
    pthread_cond_signal(&unit->wake);
}

static void finish(Svm *svm, Task *task) {
    int *done = &svm->tasks_done[task->period++ % PERIODS_IN_FLIGHT];
    task->started = task->met = 0;
    for (int at = 0; at < task->wakes.count; at++) consider(svm, &svm->tasks[task->wakes.items[at].task]);
    consider(svm, task);
    if (++*done < svm->task_count) return;
    *done = 0, svm->periods_done++;
    for (int at = 0; at < svm->task_count; at++) consider(svm, &svm->tasks[at]);
    for (int at = 0; at < 2 * svm->processors; at++) pthread_cond_broadcast(&svm->units[at].wake);
}

static void *serve(void *argument) {
    Unit *unit = argument;
    Svm *svm = unit->svm;
    pthread_mutex_lock(&svm->lock);
    while (svm->periods_done < svm->periods) {
        Task *task = unit->first;
        if (!task) {
            pthread_cond_wait(&unit->wake, &svm->lock);
            continue;
        }
        unit->first = task->next;
        long frame = task->period - task->lag;
        pthread_mutex_unlock(&svm->lock);
        if (0 <= frame && frame < svm->frames) perform(svm, task, frame);
        pthread_mutex_lock(&svm->lock);
        finish(svm, task);
    }
    pthread_mutex_unlock(&svm->lock);
    return NULL;
}

void svm_run(Svm *svm, long frames, SvmHome *home, const void *context) {
    int units = 2 * svm->processors, started = 0;
    char **memories = zeros(svm->processors, sizeof *memories);
    pthread_t *threads = zeros(units * svm->dma_engines, sizeof *threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_mutex_init(&svm->lock, NULL);
    svm->frames = frames, svm->periods = frames + svm->most_lag, svm->periods_done = 0;
    svm->home = home, svm->context = context;
    for (int at = 0; at < svm->processors; at++) /* all ones, so an unwritten float is a NaN */
        memories[at] = memset(zeros(svm->memory_bytes[at], 1), 0xff, svm->memory_bytes[at]);
    for (Block *block = svm->blocks; block < svm->blocks + svm->block_count; block++) {
        block->view.data = memories[block->processor] + block->address;
        if (!block->preloaded) continue;
        SvmView weights = in_global_memory(svm, block->array, 0);
        svm_share(&weights, &block->view, &block->view.box);
    }
    for (int at = 0; at < units; at++) {
        svm->units[at].svm = svm;
        pthread_cond_init(&svm->units[at].wake, NULL);
    }
    for (int at = 0; at < svm->task_count; at++) svm->tasks[at].period = 0;
    for (int at = 0; at < svm->task_count; at++) consider(svm, &svm->tasks[at]);
    for (Unit *unit = svm->units; unit < svm->units + units; unit++)
        for (int at = 0; at < unit->threads; at++)
            require(!pthread_create(&threads[started++], &attributes, serve, unit), "no more threads");
    while (started) pthread_join(threads[--started], NULL);
    for (int at = 0; at < units; at++) pthread_cond_destroy(&svm->units[at].wake);
    for (int at = 0; at < svm->processors; at++) free(memories[at]);
    pthread_mutex_destroy(&svm->lock);
    pthread_attr_destroy(&attributes);
    free(memories), free(threads);
}

void svm_close(Svm *svm) {
    for (Array *array = svm->arrays; array < svm->arrays + svm->array_count; array++) {
        for (int at = 0; array->copies && at < frames_in_flight(svm); at++) free(array->copies[at]);
        free(array->copies);
    }
    for (Task *task = svm->tasks; task < svm->tasks + svm->task_count; task++)
        free(task->blocks), free(task->waits.items), free(task->wakes.items);
    free(svm->arrays), free(svm->blocks), free(svm->tasks), free(svm->units);
    free(svm->memory_bytes), free(svm);
}
