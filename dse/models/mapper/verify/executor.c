/* Runs a mapping's tasks on real local addresses, in a random order that its dependences allow. */

enum { FLOPS, INSTANCES, GLOBAL_BYTES, COPIED_BYTES, TASKS_RUN };
enum { ANY_READY, NEWEST_READY, KERNELS_FIRST };

static char *memory;
static long *tags; /* one for each granule of every local memory */
static long current;

static void fault(long kind, const DseOperand *operand, int rank, const long *index) {
    for (int d = 0; d < rank; d++) t.fault[4 + d] = index[d];
    stop(kind, current, rank, operand->block);
}

static void open_block(DseOperand *operand, long block, long frame) {
    if (block < 0) { /* it holds nothing, so any access is outside it */
        memset(operand, 0, sizeof *operand);
        operand->block = block;
        return;
    }
    long address = t.blocks_processor[block] * t.memory_bytes + t.blocks_address[block], step = 1;
    const int *box = BOX(blocks_box, block);
    operand->data = memory + address;
    operand->tags = tags + address / t.granule;
    operand->block = block;
    operand->tag = 1 + (t.blocks_preloaded[block] ? 0 : frame) * t.blocks + block;
    for (int d = t.width - 1; d >= 0; d--) {
        operand->first[d] = LOW(box, d);
        operand->side[d] = HIGH(box, d) - LOW(box, d) + 1;
        operand->stride[d] = d < t.blocks_folded[block] ? 0 : step;
        if (operand->stride[d]) step *= operand->side[d];
    }
}

/* Copies a box between one end of a move and a packed buffer, with a flag for each good value. */
static void transfer(long array, const int *box, long block, long frame, int writes, char *values, char *good) {
    long size = t.element_size[array], per = size / t.granule;
    long index[DSE_WIDTH], last = t.rank[array] - 1, *place = t.homes + 2 * (frame * t.arrays + array);
    DseOperand end = {.data = (char *)place[0]};
    char *defined = (char *)place[1];
    if (block != GLOBAL) open_block(&end, block, frame);
    else
        for (long d = last, step = 1; d >= 0; step *= t.shape[array * t.width + d--]) end.stride[d] = step;
    for (int d = 0; d <= last; d++) index[d] = LOW(box, d);
    for (int more = 1; more;) {
        long at = 0;
        for (int d = 0; d <= last; d++) at += (index[d] - end.first[d]) * end.stride[d];
        for (long k = LOW(box, last); k <= HIGH(box, last); k++) {
            if (writes) {
                memcpy(end.data + at * size, values, size);
                if (!*good) memset(end.data + at * size, 0xff, size);
                if (block == GLOBAL) defined[at] = *good;
                else for (int g = 0; g < per; g++) end.tags[at * per + g] = *good ? end.tag : 0;
            } else {
                memcpy(values, end.data + at * size, size);
                *good = block != GLOBAL || defined[at];
                for (int g = 0; g < per && block != GLOBAL; g++) *good &= end.tags[at * per + g] == end.tag;
            }
            at += end.stride[last], values += size, good++;
        }
        more = 0;
        for (int d = last - 1; d >= 0 && !more; d--) {
            more = index[d] < HIGH(box, d);
            index[d] = more ? index[d] + 1 : LOW(box, d);
        }
    }
}

static long copy(long array, const int *box, long source, long target, long frame) {
    long count = 1;
    for (int d = 0; d < t.width; d++) count *= HIGH(box, d) - LOW(box, d) + 1;
    long bytes = count * t.element_size[array];
    char *buffer = calloc(bytes + count, 1);
    transfer(array, box, source, frame, 0, buffer, buffer + bytes);
    transfer(array, box, target, frame, 1, buffer, buffer + bytes);
    free(buffer);
    return bytes;
}

static void move(long task, long frame) {
    long source = t.tasks_source[task], target = t.tasks_target[task];
    long bytes = copy(t.tasks_array[task], BOX(tasks_box, task), source, target, frame);
    t.counted[source == GLOBAL || target == GLOBAL ? GLOBAL_BYTES : COPIED_BYTES] += bytes;
}

static void kernel(long task, long frame, DseOperand *operands) {
    DseRun run = {0, 0, fault};
    for (int at = 0; at < t.tasks_operand_count[task]; at++)
        open_block(&operands[at], t.operands_block[t.tasks_first_operand[task] + at], frame);
    ((DseRoutine **)t.routines)[t.tasks_routine[task]](BOX(tasks_box, task), operands, &run);
    t.counted[FLOPS] += run.flops, t.counted[INSTANCES] += run.instances;
}

static long choose(const long *ready, long count, unsigned long *random) {
    for (int tries = 0;; tries++) {
        *random = *random * 6364136223846793005UL + 1442695040888963407UL;
        long pick = (*random >> 33) % count;
        if (t.policy == NEWEST_READY && *random >> 60) return count - 1;
        if (t.policy != KERNELS_FIRST || tries == 16 || !IS_MOVE(ready[pick] % t.tasks)) return pick;
    }
}

void run(const Tables *tables) {
    t = *tables;
    if (__builtin_setjmp(escape)) return;
    long nodes = t.periods * t.tasks, count = 0, *ready = calloc(nodes, sizeof(long));
    int *pending = calloc(nodes, sizeof(int));
    unsigned long random = t.seed;
    DseOperand *operands = calloc(t.most_operands + 1, sizeof(DseOperand));
    memory = calloc(t.processors, t.memory_bytes);
    tags = calloc(t.processors * t.memory_bytes / t.granule, sizeof(long));
    for (long block = 0; block < t.blocks; block++)
        if (t.blocks_preloaded[block]) copy(t.blocks_array[block], BOX(blocks_box, block), GLOBAL, block, 0);
    for (long edge = 0; edge < t.first_edge[t.tasks]; edge++)
        for (long node = t.successor[edge]; node < nodes; node += t.tasks) pending[node]++;
    for (long node = 0; node < nodes; node++)
        if (!pending[node]) ready[count++] = node;
    while (count) {
        long pick = choose(ready, count, &random), node = ready[pick];
        ready[pick] = ready[--count];
        current = node % t.tasks;
        long frame = node / t.tasks - t.tasks_lag[current];
        if (0 <= frame && frame < t.frames) {
            if (IS_MOVE(current)) move(current, frame);
            else kernel(current, frame, operands);
            t.counted[TASKS_RUN]++;
        }
        for (long edge = t.first_edge[current]; edge < t.first_edge[current + 1]; edge++) {
            long next = node - current + t.successor[edge];
            if (next < nodes && !--pending[next]) ready[count++] = next;
        }
    }
    free(ready), free(pending), free(operands), free(memory), free(tags);
}
