-- A synthetic rocpd process with only the columns that the tests need. `@` stands for the tables' suffix.
CREATE TABLE rocpd_string@ (id INTEGER PRIMARY KEY, string TEXT);
INSERT INTO rocpd_string@ VALUES (1, 'HIP_RUNTIME_API'), (2, 'hipLaunchKernel'), (3, 'MARKER_CORE_RANGE_API'),
    (4, 'roctxThreadRangeA'), (5, 'timer_sampling'), (6, 'main'), (7, 'solve'), (8, 'samples [rocprof-sys]'), (9, 'amd_smi');
CREATE TABLE rocpd_info_process@ (id INTEGER PRIMARY KEY, guid TEXT DEFAULT "@", pid, command, environment);
INSERT INTO rocpd_info_process@ (id, pid, command, environment)
    VALUES (40, 40, 'app; echo ''x''', '{"SLURM_PROCID": "0", "OMPI_COMM_WORLD_RANK": "3"}');
CREATE TABLE rocpd_info_thread@ (id INTEGER PRIMARY KEY, pid, tid);
INSERT INTO rocpd_info_thread@ VALUES (1, 40, 41);
CREATE TABLE rocpd_info_agent@ (id INTEGER PRIMARY KEY, pid, type, logical_index, name, extdata);
INSERT INTO rocpd_info_agent@ VALUES (1, 40, 'GPU', 2, 'gfx90a', '{"cu_count": 104, "simd_per_cu": 4}');
CREATE TABLE rocpd_info_kernel_symbol@ (id INTEGER PRIMARY KEY, display_name);
INSERT INTO rocpd_info_kernel_symbol@ VALUES (1, 'scale@');
CREATE TABLE rocpd_info_pmc@ (id INTEGER PRIMARY KEY, pid, agent_id, name);
INSERT INTO rocpd_info_pmc@ VALUES (1, 40, 1, 'SQ_WAVES'), (2, 40, 1, 'GRBM_COUNT'), (3, 40, 1, 'device_temp');
CREATE TABLE rocpd_event@ (id INTEGER PRIMARY KEY, category_id, stack_id, correlation_id DEFAULT 99, extdata DEFAULT '{}');
INSERT INTO rocpd_event@ (id, category_id, stack_id) VALUES (1, 1, 7), (2, NULL, 7), (5, 5, 0), (6, 9, 0);
INSERT INTO rocpd_event@ (id, category_id, extdata) VALUES (3, 3, '{"message": "step \"1\""}'), (4, 3, '{"message": "mark"}');
CREATE TABLE rocpd_region@ (id INTEGER PRIMARY KEY, pid DEFAULT 40, tid DEFAULT 1, start, "end", name_id, event_id);
INSERT INTO rocpd_region@ (start, "end", name_id, event_id) VALUES (10, 20, 2, 1), (5, 90, 4, 3),
    (0, 90, 8, 5), (0, 50, 6, 5), (0, 50, 7, 5), (50, 90, 6, 5);
CREATE TABLE rocpd_arg@ (id INTEGER PRIMARY KEY, event_id, position, name, value);
INSERT INTO rocpd_arg@ VALUES (1, 1, 0, 'stream', '0x0');
CREATE TABLE rocpd_kernel_dispatch@ (id INTEGER PRIMARY KEY, pid DEFAULT 40, agent_id DEFAULT 1, kernel_id DEFAULT 1,
    dispatch_id, start, "end", event_id);
INSERT INTO rocpd_kernel_dispatch@ (dispatch_id, start, "end", event_id) VALUES (1, 30, 80, 2);
CREATE TABLE rocpd_track@ (id INTEGER PRIMARY KEY, pid, tid, name_id);
INSERT INTO rocpd_track@ VALUES (1, 40, 1, 3), (2, 40, NULL, 9);
CREATE TABLE rocpd_sample@ (id INTEGER PRIMARY KEY, track_id, timestamp, event_id);
INSERT INTO rocpd_sample@ VALUES (1, 1, 60, 4), (2, 2, 70, 6);
CREATE TABLE rocpd_pmc_event@ (id INTEGER PRIMARY KEY, event_id, pmc_id, value);
INSERT INTO rocpd_pmc_event@ (event_id, pmc_id, value) VALUES (2, 1, 10.0), (2, 2, 5.0), (2, 1, 32.0), (6, 3, 51.5);
