// What work.hip exports.
#ifdef __cplusplus
extern "C" {
#endif
void launch(int times, int groups);
void launch_stuck(int times);
#ifdef __cplusplus
}
#endif
