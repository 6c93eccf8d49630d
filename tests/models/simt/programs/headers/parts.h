#ifdef __cplusplus
void negate(int *value);
extern "C"
#endif
int read_numbers(const char *path, int *numbers);
