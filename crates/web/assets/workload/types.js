// The answers of the workload routes.

/**
 * @typedef {{number: string, title: string, columns: string[], per_channel: boolean, metrics: {id: string, name: string}[]}} Table
 * @typedef {{number: string, title: string, tables: Table[], part_rows: number | null}} Block
 *   One with `part_rows` is asked for in parts.
 * @typedef {{label: string, metric: string, flow: "in" | "out" | "both" | null}} ChartEntry `metric` is a row's name.
 * @typedef {{title: string | null, lane: number, entries: ChartEntry[][]}} ChartPart A box, or without a title a link.
 * @typedef {{block: string, in_cycles: string, layers: {parts: ChartPart[]}[]}} MemoryChart
 *
 * @typedef {object} Run One path of the command line.
 * @property {string} title
 * @property {string | null} ranks Those of a job.
 * @property {[string, string][]} filters The command line's.
 * @property {boolean} unlike_gpus Whether the machine and its metrics depend on the filters.
 * @property {{kernels: number[], rank: number | null}} [saved_parts] What a saved page also holds on its own.
 *
 * @typedef {object} Workload A run, or one rank of it.
 * @property {string} machine
 * @property {[string, string][]} system
 * @property {{name: string, launches: number}[]} passes
 * @property {Record<string, string>} [ids] What each numeric filter can choose from.
 * @property {Record<number, {short: string, full: string}>} kernels By rank.
 * @property {Block[]} blocks
 * @property {MemoryChart} memory_chart
 *
 * @typedef {object} Selection
 * @property {number} dispatches
 * @property {number} all_dispatches
 * @property {number | null} ranks How many ranks of a job it sums up.
 * @property {number | null} rank The one rank that it is of instead.
 * @property {string} words
 * @property {{message: string}[]} notices
 *
 * @typedef {{symbol: string, meaning: string}} Caution
 *
 * @typedef {object} Metric
 * @property {string} id
 * @property {string} table
 * @property {number} row
 * @property {string} name
 * @property {string} unit
 * @property {string} column The main one.
 * @property {Record<string, number | null>} values
 * @property {Record<string, string>} reasons
 * @property {Caution[]} cautions
 *
 * @typedef {{percent: number | null, unit?: string, metrics?: string[], missing?: string}} Busiest
 *
 * @typedef {object} Kernel
 * @property {number} rank
 * @property {number} calls
 * @property {number | null} total_ns
 * @property {number | null} mean_ns
 * @property {number | null} percent
 * @property {string} limiter
 * @property {string} limiter_reason
 * @property {Record<"compute" | "memory" | "lds", Busiest>} busiest
 *
 * @typedef {{values: (number | null)[], reasons: string[], cautions: Caution[]}} Line
 * @typedef {Line & {id: string, name: string, unit: string}} Quantity
 */

export {};
