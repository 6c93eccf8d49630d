/* Proves, without values, that the dependences order every two tasks that share memory.
 *
 * Tasks are taken in one order that the dependences allow. Each must be reachable from the last
 * writes that it touches, the reads that it overwrites, and the tasks of the blocks it displaces.
 * A time is period * tasks + a task's place in that order. */

typedef struct { long count, room, *items; } List;
typedef struct { List reads, writes; } Accesses; /* records: a time, and then a box */
typedef struct { Accesses accesses; List inherited; long period, heir; int displaced; } Block;

static Block *blocks;
static Accesses *cells;
static List *spans; /* by processor: start, end and block of each stretch of addresses in use */
static List wanted, stack, spare;
static long now, *visited, *chain, *reached; /* reached, by chain: the latest of it that was visited */

#define TASK(time) (t.order[(time) % t.tasks])
#define RECORD (1 + t.width)

static long *append(List *list, long count) {
    if (list->count + count > list->room)
        list->items = realloc(list->items, (list->room = 2 * list->count + count) * sizeof(long));
    return list->items + (list->count += count) - count;
}

static int meets(const int *a, const int *b) {
    for (int d = 0; d < t.width; d++)
        if (LOW(a, d) > HIGH(b, d) || LOW(b, d) > HIGH(a, d)) return 0;
    return 1;
}

static void record(List *list, long time, const int *box) {
    long *item = append(list, RECORD);
    *item = time;
    memcpy(item + 1, box, t.width * sizeof(long));
}

/* A processor's kernels, or its loads or stores of one array, form a chain while each waits for
 * the one before. */
static int chained(long earlier, long later) {
    return earlier == later || (earlier < later && chain[earlier] && chain[earlier] == chain[later]);
}

/* Wants the records that meet `box`, and with `erases` cuts it out of them. */
static int consult(List *list, const int *box, int erases) {
    int found = 0, rest[2 * DSE_WIDTH], piece[2 * DSE_WIDTH];
    for (long at = list->count - RECORD; at >= 0; at -= RECORD) {
        long time = list->items[at];
        if (!meets((int *)(list->items + at + 1), box)) continue;
        found = 1, *append(&wanted, 1) = time;
        if (!erases) continue;
        memcpy(rest, list->items + at + 1, t.width * sizeof(long));
        list->count -= RECORD;
        for (int k = 0; k < RECORD; k++) list->items[at + k] = list->items[list->count + k];
        for (int side = 0; side < 2 * t.width; side++)
            if (side % 2 ? rest[side] > box[side] : rest[side] < box[side]) {
                memcpy(piece, rest, t.width * sizeof(long));
                piece[side ^ 1] = side % 2 ? box[side] + 1 : box[side] - 1;
                rest[side] = box[side];
                record(list, time, piece);
            }
    }
    return found;
}

static int access(Accesses *accesses, const int *box, int writes) {
    int found = consult(&accesses->writes, box, writes);
    if (writes) found |= consult(&accesses->reads, box, 1);
    record(writes ? &accesses->writes : &accesses->reads, now, box);
    return found;
}

static void inherit(List *heir, const List *records) {
    for (long at = 0; at < records->count; at += RECORD) *append(heir, 1) = records->items[at];
}

/* A block's first use in a period takes its addresses from whatever had them. */
static void place(long number) {
    Block *block = &blocks[number];
    List *used = &spans[t.blocks_processor[number]], kept = spare;
    long start = t.blocks_address[number], end = start + t.block_bytes[number];
    kept.count = block->inherited.count = 0;
    for (long *span = used->items; span < used->items + used->count; span += 3) {
        long parts[2][3] = {{span[0], span[1] < start ? span[1] : start, span[2]},
                            {span[0] > end ? span[0] : end, span[1], span[2]}};
        if (span[0] < end && start < span[1]) {
            blocks[span[2]].displaced = number + 1;
            inherit(&block->inherited, &blocks[span[2]].accesses.reads);
            inherit(&block->inherited, &blocks[span[2]].accesses.writes);
        }
        for (int side = 0; side < 2; side++)
            if (parts[side][0] < parts[side][1]) memcpy(append(&kept, 3), parts[side], sizeof parts[0]);
    }
    memcpy(append(&kept, 3), (long[]){start, end, number}, 3 * sizeof(long));
    spare = *used, *used = kept;
    block->accesses.reads.count = block->accesses.writes.count = block->displaced = 0;
    block->period = now / t.tasks + 1, block->heir = -1;
}

static int waits_for(long time) {
    for (long edge = t.first_edge[TASK(now)]; edge < t.first_edge[TASK(now) + 1]; edge++)
        if (now - now % t.tasks + t.predecessor[edge] == time) return 1;
    return 0;
}

static void use_block(long number, const int *box, int writes) {
    Block *block = &blocks[number];
    if (t.blocks_preloaded[number]) return;
    if (block->period != now / t.tasks + 1) place(number);
    if (block->displaced) stop(DSE_OVERLAP, TASK(now), block->displaced - 1, number);
    if (access(&block->accesses, box, writes)) return;
    if (!writes && !IS_MOVE(TASK(now))) stop(DSE_UNFILLED, TASK(now), 0, number);
    if (block->heir >= 0 && (chained(block->heir, now) || waits_for(block->heir))) return;
    memcpy(append(&wanted, block->inherited.count), block->inherited.items, block->inherited.count * sizeof(long));
    block->heir = now;
}

static void use_array(long array, const int *box, int writes, int d, long cell, int *part) {
    if (d == t.width) {
        access(&cells[t.first_cell[array] + cell], part, writes);
        return;
    }
    long side = t.cell_side[array * t.width + d], across = (t.shape[array * t.width + d] - 1) / side + 1;
    const int *stored = BOX(stored_box, array); /* what is never stored cannot race */
    long low = LOW(box, d) > LOW(stored, d) ? LOW(box, d) : LOW(stored, d);
    long high = HIGH(box, d) < HIGH(stored, d) ? HIGH(box, d) : HIGH(stored, d);
    for (long at = low / side; low <= high && at <= high / side; at++) {
        LOW(part, d) = at * side > low ? at * side : low;
        HIGH(part, d) = (at + 1) * side <= high ? (at + 1) * side - 1 : high;
        use_array(array, box, writes, d + 1, cell * across + at, part);
    }
}

/* Searches backwards from `now`, nearest first, until every wanted task has been reached. */
static void require_order(void) {
    long oldest = now;
    for (long at = 0; at < wanted.count; at++) oldest = wanted.items[at] < oldest ? wanted.items[at] : oldest;
    stack.count = 0, *append(&stack, 1) = now, visited[now] = now + 1;
    for (long next = 0; wanted.count;) {
        if (next == stack.count) stop(DSE_RACE, TASK(now), TASK(wanted.items[0]), 0);
        long time = stack.items[next++], task = TASK(time), start = time - time % t.tasks;
        for (long edge = t.first_edge[task]; edge < t.first_edge[task + 1]; edge++) {
            long before = start + t.predecessor[edge];
            if (before >= oldest && visited[before] != now + 1)
                visited[before] = now + 1, *append(&stack, 1) = before;
        }
        long *best = &reached[chain[time]];
        if (visited[*best] != now + 1 || *best < time) *best = time;
        if (next & (next - 1) && next < stack.count) continue; /* each look takes all the wanted */
        for (long at = wanted.count - 1; at >= 0; at--) {
            long sought = wanted.items[at], latest = reached[chain[sought]];
            if (visited[sought] == now + 1 || (visited[latest] == now + 1 && chained(sought, latest)))
                wanted.items[at] = wanted.items[--wanted.count];
        }
    }
}

static void join_chain(long *lasts) {
    long task = TASK(now), lane = 0;
    if (IS_MOVE(task) && t.tasks_source[task] != GLOBAL && t.tasks_target[task] != GLOBAL) return;
    if (IS_MOVE(task)) lane = 1 + 2 * t.tasks_array[task] + (t.tasks_target[task] == GLOBAL);
    long *last = &lasts[lane * t.processors + t.tasks_processor[task]];
    chain[now] = now + 1;
    for (long edge = t.first_edge[task]; edge < t.first_edge[task + 1]; edge++)
        if (*last && now - now % t.tasks + t.predecessor[edge] == *last - 1) chain[now] = chain[*last - 1];
    *last = now + 1;
}

void run(const Tables *tables) {
    t = *tables;
    if (__builtin_setjmp(escape)) return;
    long *lasts = calloc(t.processors * (1 + 2 * t.arrays), sizeof(long));
    int part[2 * DSE_WIDTH];
    blocks = calloc(t.blocks, sizeof(Block)), cells = calloc(t.first_cell[t.arrays], sizeof(Accesses));
    spans = calloc(t.processors, sizeof(List));
    visited = calloc(t.periods * t.tasks, sizeof(long)), chain = calloc(t.periods * t.tasks, sizeof(long));
    reached = calloc(t.periods * t.tasks + 1, sizeof(long));
    for (now = 0; now < t.periods * t.tasks; now++) {
        long task = TASK(now), frame = now / t.tasks - t.tasks_lag[task], array = t.tasks_array[task];
        long ends[2] = {t.tasks_source[task], t.tasks_target[task]}, local = now < 2 * t.tasks;
        join_chain(lasts);
        for (int writes = 0; writes < 2 && IS_MOVE(task); writes++)
            if (ends[writes] != GLOBAL) {
                if (local) use_block(ends[writes], BOX(tasks_box, task), writes);
            } else if (frame == 0 || (frame == 1 && t.state[array]))
                use_array(array, BOX(tasks_box, task), writes, 0, 0, part);
        for (long at = 0; local && at < t.tasks_operand_count[task]; at++) {
            long use = t.tasks_first_operand[task] + at;
            if (t.operands_block[use] >= 0)
                use_block(t.operands_block[use], BOX(operands_box, use), t.operands_writes[use]);
        }
        require_order();
    }
}
