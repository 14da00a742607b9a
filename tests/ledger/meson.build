suites += ['ledger/events', 'ledger/ledger', 'ledger/saving']
