/* Start-up, and output to a debugger or an emulator. */
#ifndef BOARD_H
#define BOARD_H

int main(void);
void reset(void);
void print(const char *text);

#endif
